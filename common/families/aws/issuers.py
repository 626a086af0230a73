"""The cluster's IRSASetup, and the OIDC provider that it stands for."""

from common.families.aws.grants import seniority
from common.families.aws.models import IRSA_SETUP, Bucket, IRSASetupSpec
from common.findings import InvalidObjectError
from common.iam import arns
from common.iam.arns import Provider
from common.kube.memo import remembered
from common.kube.objects import Obj, dig
from common.kube.view import View
from common.model import parse_spec

PROVIDER_CONDITION = "OIDCProvider"
"""Its message is the provider's ARN. irsa-manager's CRDs keep conditions and no other status."""
EXISTS_CONDITION = "ProviderExists"
EARLY_CONDITIONS = "selfHostedSetup"
"""The only status field in irsa-manager's early CRD."""


@remembered
def setups_in(view: View) -> list[Obj]:
    """Every IRSASetup, the one that counts first."""
    return sorted(view.objects(IRSA_SETUP), key=seniority)


def provider_in(view: View) -> Provider | None:
    """None until the controller has reported on an IRSASetup."""
    setups = setups_in(view)
    return provider_of(setups[0]) if setups else None


def partition_in(view: View) -> str:
    provider = provider_in(view)
    return provider.partition if provider else arns.DEFAULT_PARTITION


def provider_of(setup: Obj) -> Provider | None:
    status = setup.get("status") or {}
    partition, account, issuer = map(status.get, ("partition", "account", "issuer"))
    if partition and account and issuer:
        return Provider(partition, account, arns.bare_issuer(issuer))
    for condition in conditions_in(status):
        if dig(condition, "type") == PROVIDER_CONDITION:
            return arns.parse_provider(condition.get("message") or "")
    return None


def declares(setup: Obj, provider: Provider | None) -> bool:
    """Whether the spec names the provider's issuer. Admission guards the spec, not the status."""
    try:
        spec = parse_spec(IRSASetupSpec, setup)
    except InvalidObjectError:
        return False
    bucket = spec.discovery.s3 if spec.mode == "selfhosted" else None
    declared = issuers_of(bucket) if bucket else [issuer_of(spec)]
    return provider is not None and provider.issuer in declared


def conditions_in(status: Obj) -> list[Obj]:
    return status.get("conditions") or status.get(EARLY_CONDITIONS) or []


def issuer_of(spec: IRSASetupSpec, cluster_issuer: str = "") -> str:
    """The issuer's host and path. The cluster's own spelling of the bucket's URL is kept."""
    if spec.mode == "eks":
        return arns.bare_issuer(spec.iam_oidc_provider).rstrip("/")
    if spec.discovery.s3 is None:
        return ""
    known = issuers_of(spec.discovery.s3)
    return next((each for each in known if f"https://{each}" == cluster_issuer), known[0])


def issuers_of(bucket: Bucket) -> list[str]:
    """The addresses under which S3 serves a bucket, the one that we choose first."""
    name, region, suffix = bucket.bucket_name, bucket.region, arns.dns_suffix(bucket.region)
    hosts = [f"{stem}{region}.{suffix}" for stem in ("s3.", "s3-", "s3.dualstack.")]
    everywhere = f"s3.{suffix}"
    by_path = [*hosts, everywhere] if region == "us-east-1" else hosts
    addresses = [f"{host}/{name}" for host in by_path]
    addresses += [f"{name}.{host}" for host in (*hosts, everywhere)]
    return [address + slash for address in addresses for slash in ("", "/")]

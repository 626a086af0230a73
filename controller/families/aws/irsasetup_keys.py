"""The cluster's side of an issuer: what the API server issues, and the optional key Secret."""

from common.errors import GrantkeeperError
from common.families.aws.models import IRSA_SETUP
from common.kube import kinds
from common.kube.client import Client
from common.kube.errors import ApiError, NotServedError
from common.kube.objects import Key, Obj, new_object
from common.ownership import Owner, owner_of
from controller.families.aws.services import oidc
from controller.runtime import drift
from controller.runtime.reconciler import Run

_SECRET = Key("kube-system", "irsa-manager-key")


def cluster_issuer(client: Client) -> str:
    return str(_discover(client, f"/{oidc.DISCOVERY}").get("issuer", ""))


def public_keys(run: Run, *, generate: bool) -> list[Obj]:
    """The API server's keys, and the Secret's if it exists. A stored Secret is never changed."""
    keys = list(_discover(run.cluster.client, "/openid/v1/jwks")["keys"])
    secret = _stored(run, is_needed=generate)
    if secret is None and generate:
        secret = _generate(run)
    if secret is not None:
        if key := oidc.public_key_in(secret.get("data") or {}):
            keys.append(key)
        else:
            message = f"ssh-publickey in the Secret {_SECRET} is not an RSA key in PEM"
            run.events.warning("KeyNotPublished", message, once=True)
    return keys


def delete_generated(run: Run) -> None:
    secret = _stored(run, is_needed=False)
    if secret and (owner := owner_of(secret)) and owner.kind == IRSA_SETUP.name:
        run.cluster.delete(kinds.SECRET, secret)
        run.events.normal("Deleted", f"Deleted the Secret {_SECRET}")


def _stored(run: Run, *, is_needed: bool) -> Obj | None:
    """Only an install that asks for it may read the Secret."""
    try:
        return run.cluster.fetch(kinds.SECRET, *_SECRET)
    except ApiError as error:
        if error.code != 403:
            raise
        if not is_needed:
            return None
        raise GrantkeeperError(
            f"generateSigningKey needs rights on the Secret {_SECRET}; set the chart's "
            "irsa.signingKey=always, or add the kustomize component signing-key"
        ) from error


def _generate(run: Run) -> Obj | None:
    if not run.children.may_grant:
        run.children.withhold()
        return None
    secret = new_object(
        kinds.SECRET, *_SECRET, type="kubernetes.io/ssh-auth", data=oidc.new_key_pair()
    )
    secret["metadata"]["ownerReferences"] = []  # It outlives an IRSASetup without cleanup.
    owner = Owner(IRSA_SETUP.name, run.key)
    created = run.cluster.create(kinds.SECRET, drift.stamped(secret, owner, run.obj))
    run.events.normal("Generated", f"Stored a new key pair in the Secret {_SECRET}")
    return created


def _discover(client: Client, path: str) -> Obj:
    try:
        return client.request("GET", path)
    except NotServedError as error:
        raise GrantkeeperError(
            f"the API server does not serve {path}; set its first --service-account-issuer to "
            "an https URL"
        ) from error

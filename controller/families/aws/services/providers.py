"""The IAM OIDC provider, through which AWS trusts an issuer."""

from common.iam.arns import Provider
from common.iam.documents import AUDIENCE
from common.iam.roles import tags_for, tags_from
from common.kube.objects import Obj
from controller.families.aws.services import tags
from controller.families.aws.services.client import Service
from controller.families.aws.services.errors import NotOursError


def ensure(iam: Service, provider: Provider, mark: tags.Mark) -> str | None:
    """Says what it changed. Other client ids stay, for accounts that ask for another audience."""
    found = _find(iam, provider)
    if found is None:
        # With no thumbprint, IAM checks S3's certificate against its own trusted authorities.
        iam.call(
            "create_open_id_connect_provider",
            Url=provider.url,
            ClientIDList=[AUDIENCE],
            Tags=tags_for(mark.tags),
        )
        return f"Created the OIDC provider {provider.arn}"
    if AUDIENCE in found.get("ClientIDList", ()):
        return None
    if not _is_ours(found, mark):
        raise NotOursError(
            f"the OIDC provider {provider.arn} is not ours and lacks the client id {AUDIENCE}; "
            "add it with `aws iam add-client-id-to-open-id-connect-provider`"
        )
    iam.call(
        "add_client_id_to_open_id_connect_provider",
        OpenIDConnectProviderArn=provider.arn,
        ClientID=AUDIENCE,
    )
    return f"Added the client id {AUDIENCE} to {provider.arn}"


def problem_with(iam: Service, provider: Provider) -> str | None:
    """Why STS would refuse every token. Raises AwsError."""
    found = _find(iam, provider)
    if found is None:
        return f"IAM has no OIDC provider {provider.arn}"
    if AUDIENCE not in found.get("ClientIDList", ()):
        return f"the OIDC provider {provider.arn} lacks the client id {AUDIENCE}"
    return None


def remove(iam: Service, provider: Provider, mark: tags.Mark) -> bool:
    """Whether it is gone. One that we did not create stays."""
    found = _find(iam, provider)
    if found is not None and _is_ours(found, mark):
        iam.call("delete_open_id_connect_provider", OpenIDConnectProviderArn=provider.arn)
        return True
    return found is None


def _find(iam: Service, provider: Provider) -> Obj | None:
    return iam.find(
        "get_open_id_connect_provider", "NoSuchEntity", OpenIDConnectProviderArn=provider.arn
    )


def _is_ours(found: Obj, mark: tags.Mark) -> bool:
    """A cluster has one IRSASetup, so its name does not matter."""
    return tags.cluster_in(tags_from(found.get("Tags"))) == mark.cluster

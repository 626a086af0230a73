"""irsa-manager.kkb0318.github.io: IAM roles for ServiceAccounts. A superset of that project's."""

from typing import Annotated, Any, Literal

from pydantic import Field

from common.fields import Granting, Neutral
from common.kube.kinds import custom
from common.kube.meta import Condition, Name, Status
from common.model import Model

_API = "irsa-manager.kkb0318.github.io/v1alpha1"
IRSA = custom("IRSA", _API, "irsas")
IRSA_SETUP = custom("IRSASetup", _API, "irsasetups")

# Clusters store all of these: never rename one.
FINALIZER = "irsa-manager.kkb0318.github.io/finalizers"
ADOPT_ANNOTATION = "grantkeeper.dev/adopt"
ROLE_ARN_ANNOTATION = "eks.amazonaws.com/role-arn"
IRSA_ANNOTATION = "grantkeeper.dev/irsa"
"""On a ServiceAccount: the `namespace/name` of the IRSA that set its role."""

DEFAULT_SESSION_SECONDS = 3600

# Bounds are looser than IAM's, so that admission gets to explain a value that is too long.
_Text = Annotated[str, Field(max_length=2048)]
_Document = Annotated[Any, Field(json_schema_extra={"x-kubernetes-preserve-unknown-fields": True})]


class ServiceAccounts(Model):
    """The ServiceAccounts that may assume the role: one name, in one or more namespaces."""

    name: Granting[_Text] = ""
    """Their name. By default, the IRSA's."""
    namespaces: Granting[list[Annotated[str, Field(max_length=253)]]] = Field([], max_length=256)
    """Their namespaces. By default, the IRSA's own."""


class IAMRole(Model):
    """The IAM role."""

    name: Granting[_Text] = ""
    """Its name, which cannot change. By default, made from the IRSA's namespace and name."""
    path: Granting[_Text] = "/"
    """Its path, which cannot change. By default, /."""
    description: Neutral[_Text] = ""
    """Its description."""
    max_session_duration: Granting[int] = DEFAULT_SESSION_SECONDS
    """The longest session, in seconds: from 3600, the default, to 43200."""
    permissions_boundary: Granting[_Text] = ""
    """A managed policy that caps what the role can do: an ARN, or an AWS policy's name."""
    tags: Granting[dict[str, _Text]] = Field({}, max_length=256)
    """Its tags, beside the three that record its owner."""
    adopt: Granting[bool] = False
    """True takes over an existing role of this name, unless another IRSA owns it."""


class IRSASpec(Model):
    """The role, what it may do, and who may assume it."""

    cleanup: Granting[bool] = False
    """True deletes the role, and the ServiceAccounts that were created, along with the IRSA."""
    service_account: Granting[ServiceAccounts] = Field(default_factory=ServiceAccounts)
    """The ServiceAccounts that may assume the role."""
    iam_role: Granting[IAMRole] = Field(default_factory=IAMRole)
    """The IAM role."""
    iam_policies: Granting[list[_Text]] = Field([], max_length=256)
    """Managed policies: ARNs, or the names of AWS's own. Any other is detached."""
    inline_policies: Granting[dict[str, _Document]] = Field({}, max_length=128)
    """Policy documents by name, each a map or JSON text. Any other is deleted."""


class AccountReference(Model):
    """A ServiceAccount."""

    name: Name
    """Its name."""
    namespace: Name
    """Its namespace."""


class IRSAStatus(Status):
    """What the controller last saw."""

    role_arn: _Text | None = None
    """The role's ARN, as IAM reports it."""
    service_accounts: list[AccountReference] = Field([], max_length=256)
    """The ServiceAccounts that carry the role's annotation."""


class Bucket(Model):
    """The S3 bucket that publishes the issuer's discovery document and keys."""

    region: Granting[_Text]
    """The bucket's region."""
    bucket_name: Granting[_Text]
    """The bucket's name. It is created if it does not exist."""


class Discovery(Model):
    """Where AWS finds the keys that sign the cluster's tokens."""

    s3: Granting[Bucket | None] = None
    """An S3 bucket."""


class IRSASetupSpec(Model):
    """How AWS comes to trust the cluster's tokens."""

    mode: Granting[Literal["selfhosted", "eks"]] = "selfhosted"
    """selfhosted, the default, publishes an issuer; eks uses an existing one. It cannot change."""
    cleanup: Granting[bool] = False
    """True deletes what was created for the IRSASetup along with it."""
    discovery: Granting[Discovery] = Field(default_factory=Discovery)
    """For selfhosted: where the issuer is published."""
    iam_oidc_provider: Granting[_Text] = Field("", alias="iamOIDCProvider")
    """For eks: the issuer's host and path, its URL, or the ARN of its IAM OIDC provider."""
    generate_signing_key: Granting[bool] = False
    """For selfhosted: true stores a new key pair in the Secret kube-system/irsa-manager-key."""


class IRSASetupStatus(Status):
    """What the controller last saw."""

    issuer: _Text | None = None
    """The URL that AWS expects as the issuer of the cluster's tokens."""
    account: _Text | None = None
    """The AWS account that holds the roles."""
    partition: _Text | None = None
    """That account's partition, such as aws or aws-cn."""
    self_hosted_setup: list[Condition] = Field([], max_length=32)
    """Where early versions of irsa-manager kept their conditions."""

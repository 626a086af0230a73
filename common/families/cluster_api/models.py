"""The kinds of Cluster API and its AWS provider, as far as we read them.

No field is granting: Cluster API acts on them with its own credentials, not grantkeeper with ours.
"""

from typing import Annotated, Literal

from pydantic import Field

from common.fields import Neutral
from common.kube.kinds import custom
from common.kube.meta import LabelSelector, Name
from common.kube.objects import Obj
from common.model import Model

CLUSTER = custom("Cluster", "cluster.x-k8s.io/v1beta2", "clusters")
RESOURCE_SET_BINDING = custom(
    "ClusterResourceSetBinding", "addons.cluster.x-k8s.io/v1beta2", "clusterresourcesetbindings"
)

_CAPA = "infrastructure.cluster.x-k8s.io/v1beta2"
AWS_CLUSTER = custom("AWSCluster", _CAPA, "awsclusters")
AWS_CONTROL_PLANE = custom(
    "AWSManagedControlPlane", "controlplane.cluster.x-k8s.io/v1beta2", "awsmanagedcontrolplanes"
)
CONTROLLER_IDENTITY = custom(
    "AWSClusterControllerIdentity", _CAPA, "awsclustercontrolleridentities", namespaced=False
)
ROLE_IDENTITY = custom(
    "AWSClusterRoleIdentity", _CAPA, "awsclusterroleidentities", namespaced=False
)
STATIC_IDENTITY = custom(
    "AWSClusterStaticIdentity", _CAPA, "awsclusterstaticidentities", namespaced=False
)


class ClusterSpec(Model):
    """The two fields that bear on a cluster's resource set binding."""

    paused: Neutral[bool] = False
    """True stops controllers from acting on the cluster and its objects."""
    topology: Neutral[Obj | None] = None
    """Set for a cluster that is made from a ClusterClass."""


class ResourceSetBindingSpec(Model):
    """The cluster that the add-ons were applied to."""

    cluster_name: Neutral[str] = Field("", max_length=253)
    """The Cluster, in the same namespace. It cannot change."""


class IdentityRef(Model):
    """An identity, by kind and name."""

    kind: Literal[
        "AWSClusterControllerIdentity", "AWSClusterRoleIdentity", "AWSClusterStaticIdentity"
    ]
    """The identity's kind."""
    name: Name
    """The identity's name."""


class AllowedNamespaces(Model):
    """Who may use an identity. Empty means every namespace, and absent means none."""

    names: list[Annotated[str, Field(max_length=253)]] | None = Field(
        None, alias="list", max_length=10_000
    )
    """Namespaces by name."""
    selector: LabelSelector | None = None
    """Namespaces by label."""


class IdentitySpec(Model):
    """What every identity has."""

    allowed_namespaces: Neutral[AllowedNamespaces | None] = None
    """The namespaces whose clusters may use it."""


class RoleIdentitySpec(IdentitySpec):
    """An IAM role, assumed with another identity's credentials."""

    role_arn: Neutral[str] = Field(alias="roleARN", max_length=2048)
    """The role to assume."""
    source_identity_ref: Neutral[IdentityRef | None] = None
    """The identity that assumes it."""


class StaticIdentitySpec(IdentitySpec):
    """Credentials kept in a Secret."""

    secret_ref: Neutral[Name]
    """The Secret. It cannot change."""


class AWSClusterSpec(Model):
    """The field that says whose credentials manage a cluster."""

    identity_ref: Neutral[IdentityRef | None] = None
    """The identity. Default: the controller identity."""

"""kube-bind.io: what a provider cluster exports to each consumer cluster.

kube-bind has given the name v1alpha2 to two shapes of export, so these models read both.
"""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from common.fields import Granting, Neutral
from common.kube.kinds import custom
from common.kube.meta import Name, Timestamp
from common.model import Model

_API = "kube-bind.io/v1alpha2"
CLUSTER_BINDING = custom("ClusterBinding", _API, "clusterbindings")
SERVICE_EXPORT = custom("APIServiceExport", _API, "apiserviceexports")
SERVICE_NAMESPACE = custom("APIServiceNamespace", _API, "apiservicenamespaces")
BOUND_SCHEMA = custom("BoundSchema", _API, "boundschemas")
RESOURCE_SCHEMA = custom("APIResourceSchema", _API, "apiresourceschemas", namespaced=False)

BINDING_NAME = "cluster"
DEFAULT_SECRET_REF = {"name": "kubeconfig", "key": "kubeconfig"}
MOST_CONDITIONS = 64

_Word = Annotated[str, Field(max_length=253)]
_Scope = Literal["Cluster", "Namespaced"]
_Isolation = Literal["Prefixed", "Namespaced", "None"]


class _Open(Model):
    """Fields that kube-bind reads and grantkeeper only stores."""

    model_config = ConfigDict(json_schema_extra={"x-kubernetes-preserve-unknown-fields": True})


class SecretKeyRef(Model):
    """One key of a Secret in the same namespace."""

    name: Name
    """The Secret."""
    key: Name
    """The key."""


class ClusterBindingSpec(Model):
    """How the consumer's agent reaches the provider."""

    kubeconfig_secret_ref: Neutral[SecretKeyRef]
    """Where the agent finds its kubeconfig. Defaults to kubeconfig/kubeconfig; cannot change."""
    provider_pretty_name: Neutral[str] = Field(min_length=1, max_length=1024)
    """The provider's name as the consumer sees it. Defaults to the webhook's --provider-name."""
    service_provider_spec: Neutral[_Open | None] = None
    """Anything that the provider wants to record."""


class SeverityCondition(Model):
    """One aspect of an object's state, in kube-bind's form."""

    type: str = Field(max_length=316)
    """The aspect, such as Healthy."""
    status: str = Field(max_length=16)
    """True, False or Unknown."""
    severity: str | None = Field(None, max_length=256)
    """Error, Warning or Info, while the status is False."""
    reason: str | None = Field(None, max_length=1024)
    """Why, as one word for programs."""
    message: str | None = Field(None, max_length=32768)
    """Why, for people."""
    last_transition_time: Timestamp
    """When the status last changed."""


class AgentStatus(_Open):
    """What the consumer's agent reports."""

    conditions: list[SeverityCondition] = Field([], max_length=MOST_CONDITIONS)
    """The object's state."""


class ClusterBindingStatus(AgentStatus):
    """The agent's heartbeat, and conditions from both the agent and grantkeeper."""

    last_heartbeat_time: Timestamp | None = None
    """When the agent last reported."""
    heartbeat_interval: str | None = Field(None, max_length=64)
    """How often the agent promises to report, as a Go duration such as 5m0s."""
    konnector_version: _Word | None = None
    """The agent's version."""


class ExportEntry(Model):
    """An exported resource: either name and type, or group and resource."""

    name: Granting[_Word | None] = None
    """The APIResourceSchema that describes the resource."""
    type: Neutral[Literal["APIResourceSchema"] | None] = None
    """What name refers to."""
    group: Granting[_Word] = ""
    """The resource's API group."""
    resource: Granting[_Word | None] = None
    """The resource's plural. The BoundSchema <resource>.<group> in this namespace describes it."""
    versions: Neutral[list[_Word]] = Field([], max_length=64)
    """The versions that the agent syncs. RBAC knows no versions, so access covers them all."""


class Claim(_Open):
    """Further objects that the agent syncs."""

    group: Granting[_Word] = ""
    """Their API group. Only the core group, which is empty, is granted."""
    resource: Granting[_Word] = ""
    """configmaps, secrets or serviceaccounts."""
    selector: Neutral[_Open | None] = None
    """Those that the agent syncs. RBAC cannot select, so access covers all in each namespace."""


class ExportSpec(Model):
    """The resources that the consumer of this namespace may use."""

    resources: Granting[list[ExportEntry]] = Field([], max_length=256)
    """The resources, each resolved through a schema."""
    informer_scope: Neutral[_Scope | None] = None
    """Whether the agent watches the whole provider cluster, or each of its namespaces."""
    isolation: Neutral[_Isolation | None] = None
    """How the agent keeps apart the objects of different consumers."""
    cluster_scoped_isolation: Neutral[_Isolation | None] = None
    """The same, for cluster-scoped objects in older agents."""
    permission_claims: Granting[list[Claim]] = Field([], max_length=256)
    """Further objects that the agent asks for. They are granted under --permission-claims."""


class SchemaNames(_Open):
    """The names of the resource, as in a CustomResourceDefinition."""

    plural: Granting[_Word]
    """The name in URLs and in RBAC rules."""


class SchemaSpec(_Open):
    """An exportable resource, in the form of a CustomResourceDefinition."""

    group: Granting[_Word]
    """The API group."""
    names: Granting[SchemaNames]
    """The resource's names."""
    scope: Granting[_Scope]
    """Whether its objects live in namespaces."""


class ServiceNamespaceSpec(Model):
    """Empty: the object's name is the whole request."""


class ServiceNamespaceStatus(Model):
    """The answer to the request."""

    namespace: _Word | None = None
    """The namespace on the provider, once the consumer can use it."""

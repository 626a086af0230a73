"""Where the API server keeps a kind, and those of its own kinds that grantkeeper uses."""

from dataclasses import dataclass, field
from urllib.parse import quote


@dataclass(frozen=True)
class Kind:
    """A kind of object. Two versions of one kind are equal."""

    name: str
    group: str
    version: str = field(compare=False)
    """For a custom kind, a default: `View.resolve` gives the version that a cluster serves."""
    plural: str
    namespaced: bool = True
    custom: bool = False

    def __hash__(self) -> int:
        return hash(self.name)  # Every read of the cache hashes a kind.

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def resource(self) -> str:
        """The name that kubectl takes, which is also the name of the CRD."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        parts = ["/apis" if self.group else "/api", self.api_version]
        if namespace and self.namespaced:
            parts += ["namespaces", quote(namespace, safe="")]
        parts += [self.plural, quote(name, safe=""), subresource]
        return "/".join(filter(None, parts))


def custom(name: str, api_version: str, plural: str, *, namespaced: bool = True) -> Kind:
    group, version = api_version.split("/")
    return Kind(name, group, version, plural, namespaced, custom=True)


NAMESPACE = Kind("Namespace", "", "v1", "namespaces", namespaced=False)
SERVICE_ACCOUNT = Kind("ServiceAccount", "", "v1", "serviceaccounts")
SECRET = Kind("Secret", "", "v1", "secrets")
CONFIG_MAP = Kind("ConfigMap", "", "v1", "configmaps")
DEPLOYMENT = Kind("Deployment", "apps", "v1", "deployments")
POD = Kind("Pod", "", "v1", "pods")
EVENT = Kind("Event", "", "v1", "events")
LEASE = Kind("Lease", "coordination.k8s.io", "v1", "leases")
CRD = Kind(
    "CustomResourceDefinition", "apiextensions.k8s.io", "v1", "customresourcedefinitions", False
)
SUBJECT_ACCESS_REVIEW = Kind(
    "SubjectAccessReview", "authorization.k8s.io", "v1", "subjectaccessreviews", False
)

RBAC_GROUP = "rbac.authorization.k8s.io"
ROLE = Kind("Role", RBAC_GROUP, "v1", "roles")
ROLE_BINDING = Kind("RoleBinding", RBAC_GROUP, "v1", "rolebindings")
CLUSTER_ROLE = Kind("ClusterRole", RBAC_GROUP, "v1", "clusterroles", namespaced=False)
CLUSTER_ROLE_BINDING = Kind("ClusterRoleBinding", RBAC_GROUP, "v1", "clusterrolebindings", False)

_ADMISSION = "admissionregistration.k8s.io"
MUTATING_CONFIGURATION = Kind(
    "MutatingWebhookConfiguration", _ADMISSION, "v1", "mutatingwebhookconfigurations", False
)
VALIDATING_CONFIGURATION = Kind(
    "ValidatingWebhookConfiguration", _ADMISSION, "v1", "validatingwebhookconfigurations", False
)

RBAC_DEFINITION = custom(
    "RBACDefinition", "rbacmanager.reactiveops.io/v1beta1", "rbacdefinitions", namespaced=False
)
"""rbac-manager's. It is only read, so the catalog does not have it."""

BUILT_IN = tuple(value for value in list(globals().values()) if isinstance(value, Kind))

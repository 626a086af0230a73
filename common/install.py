"""Names of the objects that make up an installation. Clusters store them: never rename one."""

from common.kube import kinds

NAMESPACE = "grantkeeper-system"
WEBHOOK = "grantkeeper-webhook"
"""The webhook's Deployment, ServiceAccount and Service."""
CONTROLLER = "grantkeeper-controller"
"""The controller's Deployment and ServiceAccount, and the stem of its Leases."""
WEBHOOK_CONFIGURATION = "grantkeeper"
"""Both the mutating and the validating configuration."""
CERTIFICATE_SECRET = "grantkeeper-webhook-tls"
SEAL_SECRET = "grantkeeper-seal"

VALIDATING_HOOKS = (kinds.VALIDATING_CONFIGURATION, "", WEBHOOK_CONFIGURATION)
"""The kind, namespace and name of the configuration that holds the guard's hooks."""

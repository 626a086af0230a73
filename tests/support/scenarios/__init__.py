"""For each family, the little that the crash sweep and the random histories need to know."""

from tests.support.scenarios import cluster_api, irsa, kube_bind, zuser

SCENARIOS = [
    zuser.SCENARIO,
    irsa.ROLES,
    irsa.POD_IDENTITY,
    irsa.ISSUER,
    kube_bind.NAMESPACED,
    kube_bind.CLUSTER_WIDE,
    cluster_api.RESOURCE_SETS,
    cluster_api.AWS_IDENTITY,
]

"""What kube-bind's own backend grants past us.

Since 0.7 it gathers every consumer's exports in one aggregated ClusterRole, and binds that
cluster-wide. No flag turns this off.
"""

from collections.abc import Iterator

from common.families.kube_bind.grants import BINDER
from common.kube import kinds
from common.kube.objects import Obj, dig
from common.kube.store import Index

EXPORTS_ROLE = "kube-binder-exports"
EFFECT = (
    "gives it the exports of every consumer in all namespaces, "
    "and deleting its ClusterBinding does not end that"
)
FIX = "stop kube-bind's backend, which would bind it again, and delete the binding"


def consumers_bound_by(binding: Obj) -> Iterator[str]:
    """Their namespaces, if this ClusterRoleBinding is such a one."""
    if dig(binding, "roleRef", "name") != EXPORTS_ROLE:
        return
    for subject in binding.get("subjects") or ():
        if (subject["kind"], subject["name"]) == (kinds.SERVICE_ACCOUNT.name, BINDER):
            yield subject["namespace"]


BINDINGS_BY_CONSUMER = Index(kinds.CLUSTER_ROLE_BINDING, consumers_bound_by)

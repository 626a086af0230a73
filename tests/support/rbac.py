"""Bindings and RBACDefinitions as a cluster in use has them."""

from common.kube import kinds
from common.kube.objects import new_object


def group_subject(name):
    return {"apiGroup": kinds.RBAC_GROUP, "kind": "Group", "name": name}


def definition(name, subjects, role_bindings=(), cluster_roles=()):
    entry = {
        "name": "team",
        "subjects": list(subjects),
        "roleBindings": list(role_bindings),
        "clusterRoleBindings": [{"clusterRole": each} for each in cluster_roles],
    }
    return new_object(kinds.RBAC_DEFINITION, "", name, rbacBindings=[entry])


def definition_crd():
    """A sketch of rbac-manager's."""
    kind = kinds.RBAC_DEFINITION
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": kind.version, "served": True, "storage": True}
    spec = {
        "group": kind.group,
        "scope": "Cluster",
        "names": {"kind": kind.name, "plural": kind.plural},
        "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
    }
    return new_object(kinds.CRD, "", kind.resource, spec=spec)

"""The rules that a requester holds, from the RBAC cache."""

from collections.abc import Hashable
from itertools import islice

from common.kube.errors import UnreachableError
from common.kube.objects import Obj, uid_of, version_of
from common.rbac.bindings import Grant
from common.rbac.roles import role_of, rules_of
from common.rbac.rules import Permission, uncovered
from common.rbac.subjects import RBAC_KINDS, grants_made_in, identity
from webhook.cluster_view import ClusterView
from webhook.rule import Requester

# Enough to describe a gap. One rule can spell out more permissions than fit in memory.
MOST_MISSING = 200
# Beyond these, it pays to see first whether a role is held in all namespaces.
_FEW_NAMESPACES = 8


class RuleResolver:
    """For one review. A cache that has lost its watch may hold a right that was revoked since."""

    def __init__(self, requester: Requester, cluster: ClusterView) -> None:
        self._subjects = identity(requester.username, requester.groups)
        self._cluster = cluster
        self._roles: dict[Hashable, Obj | None] = {}
        self._held: dict[str, list[Obj]] = {}
        self._revisions: dict[str, Hashable] = {}
        self._gaps: dict[Hashable, list[Permission]] = {}

    def _stale_kinds(self) -> list[str]:
        return [kind.plural for kind in RBAC_KINDS if self._cluster.seconds_out_of_touch(kind)]

    def require_fresh(self) -> None:
        if stale := self._stale_kinds():
            raise UnreachableError(f"the webhook has lost its watch on {', '.join(stale)}")

    def missing(self, wanted: list[Obj], namespace: str = "") -> list[Permission]:
        """Some of the wanted permissions that are not held there; none if all are."""
        self.require_fresh()
        self._cluster.time_left()
        held = [
            rule for role in self._roles_in(namespace) for rule in rules_of(role, self._cluster)
        ]
        return list(islice(uncovered(held, wanted), MOST_MISSING))

    def missing_of(self, role: Obj, namespace: str) -> list[Permission]:
        """The same for a role, worked out once for all namespaces where the same roles are held."""
        if namespace and len(self._held) > _FEW_NAMESPACES and not self.missing_of(role, ""):
            return []
        if namespace not in self._revisions:
            self._revisions[namespace] = tuple(map(_revision, self._roles_in(namespace)))
        key = _revision(role), self._revisions[namespace]
        if key not in self._gaps:
            self._gaps[key] = self.missing(rules_of(role, self._cluster), namespace)
        return self._gaps[key]

    def seems_to_hold(self, grant: Grant) -> bool:
        """A guess from the cached role, to choose what to look up. It must decide nothing."""
        role = None if self._stale_kinds() else self._role(grant)
        return role is not None and not self.missing_of(role, grant.namespace)

    def _role(self, grant: Grant) -> Obj | None:
        key = grant.role_kind, grant.role_location[1]
        if key not in self._roles:
            self._roles[key] = role_of(grant, self._cluster)
        return self._roles[key]

    def _roles_in(self, namespace: str) -> list[Obj]:
        if namespace not in self._held:
            grants = grants_made_in(self._subjects, namespace, self._cluster)
            everywhere = self._roles_in("") if namespace else []
            self._held[namespace] = [*filter(None, map(self._role, grants)), *everywhere]
        return self._held[namespace]


def _revision(role: Obj) -> tuple[str, str]:
    return uid_of(role), version_of(role)

"""What a ZUser holds. An invalid entry grants nothing, and the valid ones beside it stand."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from common import names, selectors
from common.families.people.models import ZGROUP, ZUSER, Grants, RoleGrant, ZGroupSpec, ZUserSpec
from common.families.people.validity import SHORTEST_TOKEN, check_placement, check_username
from common.kube.errors import NotServedError
from common.kube.objects import Key, Obj, dig, is_terminating, namespace_of
from common.kube.store import Index
from common.kube.view import View
from common.model import parse_spec
from common.rbac.bindings import Grant, account_subject, binding, user_subject
from common.times import parse_time

KUBECONFIG_ANNOTATION = "grantkeeper.dev/kubeconfig-expires-at"
"""On an empty Secret that the token of one kubeconfig is bound to: when that token expires."""


def group_key_of(user: Obj) -> Key | None:
    group = dig(user, "spec", "group")
    return Key(namespace_of(user), str(group)) if group else None


MEMBERS = Index(ZUSER, lambda user: [str(key)] if (key := group_key_of(user)) else [])
"""ZUsers by `namespace/group`."""


@dataclass(frozen=True)
class UserGrants:
    """A ZUser together with its group."""

    key: Key
    spec: ZUserSpec
    group: ZGroupSpec | None
    """None without a group, or when the one named does not exist."""
    own_grants: tuple[Grant, ...]
    group_grants: tuple[Grant, ...]

    @property
    def grants(self) -> list[Grant]:
        return list(dict.fromkeys((*self.own_grants, *self.group_grants)))

    @property
    def subjects(self) -> list[Obj]:
        subjects = [account_subject(*self.key)]
        if self.spec.username and not any(check_username(self.spec.username)):
            subjects.append(user_subject(self.spec.username))
        return subjects

    def binding_for(self, grant: Grant) -> Obj:
        name = names.generated_name("zuser", *self.key, grant.role, grant.role_kind)
        return binding(name, grant, self.subjects)


def user_grants_of(key: Key, spec: ZUserSpec, view: View) -> UserGrants:
    """What the user holds while it is active. Raises InvalidObjectError for an unreadable group."""
    found = _find_group(Key(key.namespace, spec.group), view) if spec.group else None
    group = parse_spec(ZGroupSpec, found) if found and not is_terminating(found) else None
    return UserGrants(
        key,
        spec,
        group,
        own_grants=tuple(grants_in(spec, key.namespace, view)),
        group_grants=tuple(grants_in(group, key.namespace, view)) if group else (),
    )


def _find_group(key: Key, view: View) -> Obj | None:
    try:
        return view.confirm(ZGROUP, *key)
    except NotServedError:
        if view.serves(ZGROUP):
            raise
        # The CRD took every group with it, and their grants must not outlive them.
        return None


def grants_in(spec: Grants, home: str, view: View) -> Iterator[Grant]:
    """Each role in each of its namespaces, whether or not the role and the namespace exist."""
    for role in spec.roles:
        if names.PATH_SEGMENT.allows(role.name):
            for namespace in namespaces_of(role, home, view):
                yield Grant(role.kind, role.name, namespace)
    for name in spec.cluster_roles:
        if names.PATH_SEGMENT.allows(name):
            yield Grant("ClusterRole", name)


def namespaces_of(role: RoleGrant, home: str, view: View) -> list[str]:
    if any(check_placement("", role)):
        return []
    if role.namespace_selector is not None:
        return selectors.select_namespaces(role.namespace_selector, view)
    return [name for name in role.namespaces or [home] if names.LABEL.allows(name)]


def expiry_of(user: Obj) -> datetime | None:
    return parse_time(dig(user, "spec", "expiresAt"))


def why_inactive(user: Obj, now: datetime) -> Literal["Suspended", "Expired"] | None:
    """Reads the raw object, so that an invalid user can be suspended too."""
    if dig(user, "spec", "suspended"):
        return "Suspended"
    if dig(user, "spec", "expiresAt") is None:
        return None
    # An expiry that cannot be read must not mean "never".
    expiry = expiry_of(user)
    return "Expired" if expiry is None or expiry <= now else None


def token_secret_name(user: str) -> str:
    return names.generated_name(user, "token")


def token_lifetime(ttl: timedelta, expiry: datetime | None, now: datetime) -> timedelta:
    """How long a token may live: never past the user's expiry, the server's minimum aside."""
    if expiry is not None:
        # The server counts from when the request arrives.
        ttl = min(ttl, expiry - now - timedelta(seconds=5))
    return max(ttl, SHORTEST_TOKEN)

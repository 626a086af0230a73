"""ZUser: a person or a bot."""

from collections.abc import Iterator
from dataclasses import replace

from common import selectors
from common.definition import READY_COLUMNS, Column, Declaration, Definition, Health
from common.entitlements import Entitlement, Ref, State, account_ref, of_binding, ref_to
from common.families.people.grants import expiry_of, user_grants_of, why_inactive
from common.families.people.models import ZGROUP, ZUSER, Grants, ZUserSpec, ZUserStatus
from common.families.people.validity import check_placement
from common.kube.objects import Obj, dig, is_terminating, key_of
from common.rbac.bindings import Grant
from common.settings import Family


def _grants(declared: Declaration[ZUserSpec]) -> Iterator[Entitlement]:
    if is_terminating(declared.obj):
        return
    user = user_grants_of(declared.key, declared.spec, declared.view)
    group = Ref(ZGROUP.name, user.key.namespace, user.spec.group or "")
    sources = (
        ((declared.ref,), user.spec, user.own_grants),
        ((declared.ref, group), user.group, user.group_grants),
    )
    until, reason = expiry_of(declared.obj), why_inactive(declared.obj, declared.now)
    inactive = State(reason.lower()) if reason else None
    for via, spec, grants in sources:
        for grant in dict.fromkeys(grants):
            for each in of_binding(user.binding_for(grant), *via):
                yield replace(each, until=until, state=inactive or State.ACTIVE)
        for grant in _by_selector(spec) if spec else ():
            for each in of_binding(user.binding_for(grant), *via):
                yield replace(each, binding=None, until=until, state=inactive or State.STANDING)


def _by_selector(spec: Grants) -> Iterator[Grant]:
    """Each role that a selector places, with the selector where the namespace would be."""
    for role in spec.roles:
        if role.namespace_selector is not None and not any(check_placement("", role)):
            where = f"any with {selectors.describe(role.namespace_selector)}"
            yield Grant(role.kind, role.name, where)


def _aliases(user: Obj) -> Iterator[tuple[Ref, Ref]]:
    """A user with no grant of ours may still have been bound by someone else."""
    yield ref_to(user), account_ref(key_of(user))
    if username := dig(user, "spec", "username"):
        yield ref_to(user), Ref("User", "", username)


DEFINITION = Definition(
    kind=ZUSER,
    family=Family.ZUSER,
    description="A person or bot: a ServiceAccount, the roles it holds, and a token for it.",
    page="zuser.md",
    spec=ZUserSpec,
    status=ZUserStatus,
    grants=_grants,
    aliases=_aliases,
    self_service=True,
    health=Health.KSTATUS,
    settled_reasons=("Suspended", "Expired"),
    columns=(
        *READY_COLUMNS,
        Column("Group", ".spec.group"),
        Column("Expires", ".spec.expiresAt"),
        Column("Token", ".status.token", wide=True),
    ),
)
DEFINITIONS = (DEFINITION,)

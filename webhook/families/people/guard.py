"""Who may create or widen a ZUser or a ZGroup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from common.families.people.models import ZGROUP, ZUSER, ZGroupSpec, ZUserSpec
from common.findings import Finding
from common.kube import kinds
from common.kube.objects import Key, Obj, dig
from common.kube.view import View
from common.ownership import Owner, by_owner, is_paused, owner_of, shard_of
from common.rbac.bindings import grant_of
from common.rbac.rules import Permission
from common.rbac.subjects import Subject, account_username, bindings_of
from common.text import quote
from webhook.families.people.changes import added_bindings, prolonging
from webhook.guard import wording
from webhook.guard.authorizer import Authorizer, Lookup, Right
from webhook.guard.binding import CanBind
from webhook.guard.checks import AccessCheck, HasRights, judge
from webhook.guard.widening import keeps_spec, stops_revocation
from webhook.rule import Context, Request


def guard_user(request: Request[ZUserSpec], context: Context) -> list[Finding]:
    if keeps_spec(replace(request, old=_suspended_alike(request.old, request.obj))):
        return []
    authorizer = _authorizer_if_needed(request, context)
    if authorizer is None:
        return []
    key, view = request.key, context.view
    new, old = request.spec, request.old_spec
    if cause := stops_revocation(request):
        # What this same update removes would stay granted.
        checks = [*_user_checks(key, old, None, view)] if old else []
        checks += [*_user_checks(key, new, None, view), *_unrevoked(key, view)]
        return judge(authorizer, _distinct(checks), cause)
    cause = prolonging(old, new) if old else None
    checks = [*_user_checks(key, new, None if cause else old, view)]
    # The controller may never see to it that this spec replaces the bindings of an earlier one.
    starts_in_shard = request.old is None and shard_of(request.obj) is not None
    if starts_in_shard or (is_paused(request.obj) and (cause or old is None)):
        checks = _distinct([*checks, *_unrevoked(key, view)])
    return judge(authorizer, checks, cause)


def guard_group(request: Request[ZGroupSpec], context: Context) -> list[Finding]:
    if keeps_spec(request):
        return []
    authorizer = _authorizer_if_needed(request, context)
    if authorizer is None:
        return []
    home, view = request.namespace, context.view
    new, old = request.spec, request.old_spec
    if cause := stops_revocation(request):
        both = [
            check for spec in (new, old) if spec for check in added_bindings(spec, None, home, view)
        ]
        return judge(authorizer, _distinct(both), cause)
    return judge(authorizer, [*added_bindings(new, old, home, view)])


def _suspended_alike(old: Obj | None, new: Obj) -> Obj | None:
    """The stored user, suspended if the new one is: that is free even with an unreadable spec."""
    if old is None or dig(new, "spec", "suspended") is not True:
        return old
    return {**old, "spec": {**(old.get("spec") or {}), "suspended": True}}


def _authorizer_if_needed(request: Request, context: Context) -> Authorizer | None:
    authorizer = Authorizer.of(request, context)
    if authorizer is None or authorizer.is_superuser:
        return None
    authorizer.cluster.time_left()  # Leave the event loop before the work, which would be repeated.
    return authorizer


def _user_checks(
    key: Key, new: ZUserSpec, old: ZUserSpec | None, view: View
) -> Iterator[AccessCheck]:
    yield from added_bindings(new, old, key.namespace, view)
    # Neither is judged by today's grants, which could be emptied until GitOps restores them.
    joining = None
    if new.group and (old is None or new.group != old.group):
        joining = Right.of("bind", ZGROUP, key.namespace, new.group)
        yield HasRights("spec.group", f"add a member to ZGroup {quote(new.group)}", (joining,))
    if new.username and (old is None or new.username != old.username):
        deed = f"give this ZUser's grants to User {quote(new.username)}"
        yield HasRights("spec.username", deed, (Right.of("bind", ZUSER, *key),))
    if old is None:
        yield _Account("metadata.name", key, joining)


def _unrevoked(key: Key, view: View) -> Iterator[CanBind]:
    """The user's bindings as they stand: an update a moment ago may have hidden some."""
    owner = str(Owner(ZUSER.name, key))
    for kind in (kinds.ROLE_BINDING, kinds.CLUSTER_ROLE_BINDING):
        for binding in view.find(by_owner(kind), owner):
            yield CanBind("metadata", grant_of(binding))


def _distinct(checks: Sequence[AccessCheck]) -> list[AccessCheck]:
    """The first of the checks that ask about the same rights."""
    first: dict[tuple[Right, ...], AccessCheck] = {}
    for check in checks:
        first.setdefault(tuple(check.rights()), check)
    return list(first.values())


@dataclass(frozen=True)
class _Account(AccessCheck):
    """The right to make a ServiceAccount with a token, or to enrol members in the user's group."""

    key: Key
    joining: Right | None

    def rights(self) -> Sequence[Right]:
        token = Permission("create", "", "serviceaccounts/token", self.key.name or None)
        account = Right.of("create", kinds.SERVICE_ACCOUNT, self.key.namespace)
        return account, Right(token, self.key.namespace)

    def likely_lookups(self, authorizer: Authorizer) -> Sequence[Lookup]:
        return [self.joining] if self.joining else self.rights()

    def run(self, authorizer: Authorizer) -> Finding | None:
        note = ""
        if self.joining and authorizer.may(self.joining):
            # Enrolling must not yield a token for a name that others have bound to more.
            authorizer.resolver.require_fresh()
            if not self._is_bound_by_others(authorizer.cluster):
                return None
            note = ", and bindings beyond its group's already name that account"
        authorizer.look_up(self.rights())
        if missing := [each for each in self.rights() if not authorizer.may(each)]:
            deed = f"have a token issued for ServiceAccount {quote(self.key)}"
            lacking = wording.lacks(missing) + note
            return wording.refusal(self.field, authorizer.requester, deed, lacking, missing)
        return None

    def _is_bound_by_others(self, view: View) -> bool:
        account = Subject("User", account_username(*self.key))
        ours = Owner(ZUSER.name, self.key)
        return any(owner_of(binding) != ours for binding in bindings_of(account, view))

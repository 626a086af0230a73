"""Gives a ZUser its ServiceAccount, bindings and token, and takes them away again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from common import names, times
from common.families.people.grants import (
    MEMBERS,
    UserGrants,
    expiry_of,
    user_grants_of,
    why_inactive,
)
from common.families.people.models import ZGROUP, ZUSER, ZUserSpec
from common.families.people.validity import check_user
from common.families.people.zuser import DEFINITION
from common.findings import InvalidObjectError
from common.kube import kinds
from common.kube.objects import Key, Obj, annotations_of, is_terminating, key_of, new_object
from common.kube.view import View
from common.ownership import FINALIZER
from common.text import count, quote
from controller.families.people import references, token
from controller.runtime.outcome import Outcome, done, idle, stalled, waiting
from controller.runtime.reconciler import Reconciler, Run, Watch, spec_changed

_PULL_SECRETS = "grantkeeper.dev/pull-secrets"
"""Which of the account's pull secrets are ours, since others add theirs to the same list."""


class ZUserReconciler(Reconciler):
    name = "zuser"
    definition = DEFINITION
    owns = (kinds.CLUSTER_ROLE_BINDING, kinds.ROLE_BINDING, kinds.SECRET, kinds.SERVICE_ACCOUNT)
    guarded = (ZUSER, ZGROUP)
    finalizer = FINALIZER

    def watches(self) -> Sequence[Watch]:
        return [
            Watch(ZGROUP, _members, when=spec_changed),
            Watch(kinds.SERVICE_ACCOUNT, _namesake),
            *references.USERS.watches(),
            *map(_through_members, references.GROUPS.watches()),
        ]

    def is_paused(self, obj: Obj, view: View) -> bool:
        # A pause must never be a way to keep access.
        return super().is_paused(obj, view) and not self.is_revoking(obj)

    def is_revoking(self, obj: Obj) -> bool:
        return is_terminating(obj) or why_inactive(obj, times.now()) is not None

    def deadline(self, obj: Obj) -> datetime | None:
        return expiry_of(obj)

    def reconcile(self, run: Run[ZUserSpec]) -> Outcome:
        if reason := why_inactive(run.obj, times.now()):
            return _deactivate(run, reason)

        user = user_grants_of(run.key, run.spec, run.view)
        faults = list(check_user(run.key.name, user.spec))
        if faults:
            # It can still be narrowed, but gains nothing until it is mended.
            run.children.hold(stalled("InvalidSpec", str(InvalidObjectError(faults))))
            run.children.withhold()
        absent = references.absent_namespaces(user.grants, run.view)
        renew_at = _serve(run, user, absent)

        outcome = _missing_group(user) or references.report_missing(user.grants, absent, run.view)
        outcome = outcome or done("Reconciled", f"holds {count(len(user.grants), 'grant')}")
        return replace(outcome, again_at=renew_at)


def _deactivate(run: Run, reason: str) -> Outcome:
    # The account stays, so that nobody else can take its name in the meantime.
    run.children.prune(keep=[new_object(kinds.SERVICE_ACCOUNT, *run.key)])
    if "token" in run.status:
        # Secrets are watched by a label, and whoever removed it must not get to keep the token.
        run.children.delete_unseen(kinds.SECRET, key_of(token.secret_for(run.key)))
    if run.children.trouble() is None:
        token.forget(run)
    cause = "suspended" if reason == "Suspended" else f"expired at {run.obj['spec']['expiresAt']}"
    return done(reason, f"{cause}; its bindings and token are revoked", ready=False)


def _serve(run: Run, user: UserGrants, absent: set[str]) -> datetime | None:
    """Revoke, then grant. Returns when a token is next due for renewal or removal."""
    children = run.children
    ttl = times.parse_duration(user.spec.token_ttl)
    wants_token = ttl != timedelta(0)
    wanted_account = _account(user, {})
    bindings = {grant: user.binding_for(grant) for grant in user.grants}
    secrets = [token.secret_for(run.key)] if wants_token else []
    handed_out = token.kubeconfig_secrets(run)
    secrets += [secret for _, secret in handed_out]
    children.prune(keep=[wanted_account, *secrets, *bindings.values()])
    token.forget(run)
    if ttl and ttl > timedelta(0):
        token.revoke_if_too_long_lived(run, ttl)

    account = children.apply(wanted_account, shared=partial(_account, user))
    if children.conflicts:
        # Whoever made that account would receive everything that is bound to its name.
        children.prune()
        return None
    if account is None:
        children.hold(idle())
    for grant, binding in bindings.items():
        if grant.namespace not in absent:
            children.apply(binding)
    renew_at = token.keep_fresh(run, account, ttl) if account and ttl else None
    return min(filter(None, (renew_at, *(expiry for expiry, _ in handed_out))), default=None)


def _account(user: UserGrants, stored: Obj) -> Obj:
    were_ours = annotations_of(stored).get(_PULL_SECRETS, "").split(",")
    theirs = [
        each for each in stored.get("imagePullSecrets") or () if each.get("name") not in were_ours
    ]
    listed = user.group.secrets if user.group else []
    ours = [
        name
        for name in dict.fromkeys(listed)
        if names.SUBDOMAIN.allows(name) and {"name": name} not in theirs
    ]
    pull_secrets = theirs + [{"name": name} for name in ours]
    account = new_object(kinds.SERVICE_ACCOUNT, *user.key, imagePullSecrets=pull_secrets)
    account["metadata"]["annotations"] = {_PULL_SECRETS: ",".join(ours)}
    return account


def _missing_group(user: UserGrants) -> Outcome | None:
    if user.spec.group and user.group is None:
        message = f"ZGroup {quote(user.spec.group)} does not exist and grants nothing"
        return waiting("GroupNotFound", message)
    return None


def _members(view: View, group: Obj) -> list[Key]:
    return view.find_keys(MEMBERS, str(key_of(group)))


def _namesake(view: View, account: Obj) -> list[Key]:
    """An account that is not ours can be in a user's way."""
    return [key_of(account)] if key_of(account) in view.store(ZUSER) else []


def _through_members(of_groups: Watch) -> Watch:
    def keys(view: View, obj: Obj) -> Iterator[Key]:
        for group in set(of_groups.keys(view, obj)):
            yield from view.find_keys(MEMBERS, str(group))

    return replace(of_groups, keys=keys)


RECONCILERS = (ZUserReconciler,)

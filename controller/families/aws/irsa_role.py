"""An IRSA's role in IAM: whose it is, bringing it in line, and deleting it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from common import times
from common.families.aws.grants import BY_ROLE, RoleGrant, role_name_of, seniority
from common.families.aws.models import ADOPT_ANNOTATION, IRSA
from common.families.aws.validity import ROLE_NAME
from common.iam import arns, documents
from common.iam.arns import Provider
from common.kube.discovery import keeps
from common.kube.objects import Key, dig, key_of
from common.settings import ControllerSettings
from common.text import quote
from controller.families.aws.irsa_aws import SETTLING, Checks, aws_of, mark_of
from controller.families.aws.irsa_record import recorded_arn
from controller.families.aws.services.errors import AwsError, NotOursError
from controller.families.aws.services.role_plan import Change, Role, Stage, plan
from controller.families.aws.services.roles import Roles
from controller.families.aws.services.tags import Mark, mark_in
from controller.runtime.reconciler import Run

# How long we wait for IAM to show a role that we know we may have created.
_SLOWEST_CREATE = timedelta(minutes=1)
_EVENT_REASONS = {Stage.REVOKE: "Revoked", Stage.LIMIT: "Updated", Stage.GRANT: "Granted"}


class Synced(NamedTuple):
    arn: str | None = None
    """None while there is no role."""
    failures: Sequence[AwsError] = ()
    due: datetime | None = None
    """When to look for drift."""


class RoleKeeper:
    def __init__(self, settings: ControllerSettings) -> None:
        self._settings = settings
        self._checks: Checks[str] = Checks(settings.aws_resync)
        self._unseen_until: dict[Key, datetime] = {}

    def sync(self, run: Run, grant: RoleGrant, provider: Provider, trusted: list[Key]) -> Synced:
        """Raises NotOursError, or AwsError if the role could not be read or created."""
        if not ROLE_NAME.allows(grant.role_name):
            # IAM refuses even to look for it, and that error would hide the fault in the spec.
            return Synced()
        inputs = (provider, trusted)
        if check := self._checks.recent(run, inputs):
            return Synced(check.result, due=check.due)
        roles, mark = Roles(aws_of(run).iam), mark_of(run, self._settings)
        # The account is the one that our credentials lead to, whatever a status says.
        provider = Provider(*aws_of(run).identity(), provider.issuer)
        wanted = _wanted(grant, provider, trusted, mark)
        if found := self._find(run, roles, grant.role_name):
            role = self._claim(run, roles, found, grant, mark)
        else:
            role = self._create(run, roles, wanted)
        if role is None:
            return Synced()
        changes = plan(role, _sparing(wanted, role, run), provider, trusted)
        report = partial(self._report, run)
        progress = roles.change(role, changes, report, may_grant=lambda: run.children.may_grant)
        if progress.withheld:
            run.children.withhold()
        if progress.failures or progress.withheld:
            return Synced(role.arn, progress.failures, times.now() + self._settings.aws_resync)
        return Synced(role.arn, due=self._checks.remember(run, inputs, role.arn).due)

    def delete(self, run: Run) -> datetime | None:
        """None once no role of ours is left, or else when IAM can be believed that none is."""
        roles, mark = Roles(aws_of(run).iam), mark_of(run, self._settings)
        # The second name differs only if the spec was edited behind admission's back.
        names = {role_name_of(run.obj), arns.name_in(recorded_arn(run))}
        found = [self._find(run, roles, name) for name in sorted(filter(ROLE_NAME.allows, names))]
        for role in filter(None, found):
            if mark_in(role.tags) == mark:
                roles.delete(role, partial(self._report, run))
                run.events.normal("Revoked", f"Deleted the role {role.arn}")
        if all(found):
            return None
        # IAM can deny a role that was created a moment ago, by us or by the previous leader.
        deleted = times.parse_time(dig(run.obj, "metadata", "deletionTimestamp")) or run.now
        until = self._unseen_until.setdefault(run.key, min(deleted, run.now) + SETTLING)
        return min(until, run.now + SETTLING) if run.now < until else None

    def doubt(self, key: Key) -> None:
        self._checks.forget(key)

    def forget(self, key: Key) -> None:
        self.doubt(key)
        self._unseen_until.pop(key, None)

    def _find(self, run: Run, roles: Roles, name: str) -> Role | None:
        if (role := roles.find(name)) and name == role_name_of(run.obj):
            self._unseen_until.pop(run.key, None)
        return role

    def _create(self, run: Run, roles: Roles, wanted: Role) -> Role | None:
        first = min(run.view.find(BY_ROLE, wanted.name.lower()), key=seniority, default=run.obj)
        if key_of(first) != run.key:
            raise _claimed(wanted.name, key_of(first))
        if not run.children.may_grant:
            run.children.withhold()
            return None
        if wanted.trust == documents.TRUST_NOBODY:
            return None
        was_expected = run.key in self._unseen_until
        self._unseen_until[run.key] = run.now + _SLOWEST_CREATE
        try:
            role = roles.create(wanted)
        except AwsError as error:
            if error.is_lasting and not was_expected:
                del self._unseen_until[run.key]
            raise
        self._checks.note_write(run.key)
        run.events.normal("Granted", f"Created the role {role.arn}")
        return role

    def _claim(
        self, run: Run, roles: Roles, role: Role, grant: RoleGrant, mark: Mark
    ) -> Role | None:
        """The role with its policies, once it is ours."""
        is_ours = mark_in(role.tags) == mark
        if not is_ours:
            _require_adoptable(run, role, grant, mark)
        # IAM can grant by path, and a re-created IRSA was admitted for its own path alone.
        if role.path != grant.path:
            raise NotOursError(
                f"the role {quote(role.name)} has the path {quote(role.path)}, which IAM cannot "
                "change; create the IRSA with that spec.iamRole.path, or choose another name"
            )
        if not is_ours:
            if not run.children.may_grant:
                run.children.withhold()
                return None
            role = roles.adopt(role, mark)
            self._checks.note_write(run.key)
            run.events.normal("Adopted", f"Took over the role {role.arn}")
        return roles.with_policies(role, grant.policy_arns(arns.partition_of(role.arn)))

    def _report(self, run: Run, change: Change) -> None:
        self._checks.note_write(run.key)
        run.events.normal(_EVENT_REASONS[change.stage], change.summary)


def _wanted(grant: RoleGrant, provider: Provider, trusted: list[Key], mark: Mark) -> Role:
    role = grant.spec.iam_role
    return Role(
        name=grant.role_name,
        path=grant.path,
        trust=documents.trust_policy(provider, trusted),
        description=role.description,
        session_seconds=role.max_session_duration,
        boundary=grant.boundary_arn(provider.partition),
        tags={**role.tags, **mark.tags},
        managed=grant.policy_arns(provider.partition),
        inline=grant.inline_policies,
    )


def _sparing(wanted: Role, actual: Role, run: Run) -> Role:
    """irsa-manager's CRD has no place for a boundary and the like, so there they stay as found."""
    if keeps(run.view.schema(IRSA), "spec", "iamRole", "permissionsBoundary"):
        return wanted
    return replace(actual, trust=wanted.trust, managed=wanted.managed, inline=wanted.inline)


def _require_adoptable(run: Run, role: Role, grant: RoleGrant, mark: Mark) -> None:
    owner, what = mark_in(role.tags), f"the role {quote(role.name)}"
    if owner and owner.cluster != mark.cluster:
        raise NotOursError(
            f"{what} belongs to the IRSA {quote(owner.key)} of the cluster {quote(owner.cluster)}; "
            "choose another name, or if this cluster replaces that one, set --cluster-id to its id"
        )
    holder = run.view.confirm(IRSA, *owner.key) if owner else None
    if holder and role_name_of(holder).lower() == role.name.lower():
        raise _claimed(role.name, key_of(holder))
    if not grant.adopts:
        origin = f"was left by the IRSA {quote(owner.key)}" if owner else "is not grantkeeper's"
        raise NotOursError(
            f"{what} exists and {origin}; choose another name, or take it over with "
            f"spec.iamRole.adopt or the annotation {ADOPT_ANNOTATION}=true"
        )


def _claimed(role: str, holder: Key) -> NotOursError:
    return NotOursError(
        f"the role {quote(role)} is claimed by the IRSA {quote(holder)}; delete one of the two"
    )

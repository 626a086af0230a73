"""Gives an IRSA its IAM role and its ServiceAccounts, and takes them away again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from common.families.aws.grants import (
    BY_ACCOUNT,
    BY_ROLE,
    RoleGrant,
    accounts_of,
    role_grant_of,
    role_name_of,
)
from common.families.aws.irsa import DEFINITION
from common.families.aws.issuers import declares, provider_of, setups_in
from common.families.aws.models import FINALIZER, IRSA, IRSA_SETUP
from common.families.aws.validity import check_account_of, check_irsa, usage_of
from common.findings import Finding, InvalidObjectError
from common.iam.arns import Provider
from common.kube import kinds
from common.kube.objects import Key, Obj, dig, is_terminating, key_of, name_of
from common.kube.store import Index
from common.kube.view import View
from common.settings import ControllerSettings
from common.text import count, enumerate_some, quote
from controller.families.aws.irsa_accounts import Accounts, holder_of, irsas_concerned
from controller.families.aws.irsa_aws import failed, stuck
from controller.families.aws.irsa_record import as_made, check_unchanged, record_arn, recorded_arn
from controller.families.aws.irsa_role import RoleKeeper
from controller.families.aws.services.errors import AwsError, NotOursError
from controller.runtime.outcome import (
    Outcome,
    State,
    done,
    idle,
    progressing,
    retry,
    stalled,
    waiting,
)
from controller.runtime.reconciler import Reconciler, Run, Watch, spec_changed

# irsa-manager's reasons, which its users' alerts match.
_READY = "IRSAReady"
_ROLE_FAILED = "IRSAFailedRoleUpdate"
_APPLY_FAILED = "IRSAFailedApplyingResources"
_DELETE_FAILED = "IRSAFailedDeletingResources"

_BY_NAMESPACE = Index(IRSA, lambda irsa: [key.namespace for key in accounts_of(irsa)])


class IRSAReconciler(Reconciler):
    name = "irsa"
    definition = DEFINITION
    guarded = (IRSA, IRSA_SETUP)
    finalizer = FINALIZER

    def __init__(self, settings: ControllerSettings) -> None:
        super().__init__(settings)
        self._roles = RoleKeeper(settings)

    def watches(self) -> Sequence[Watch]:
        return [
            Watch(IRSA_SETUP, lambda view, _: view.keys(IRSA), when=_provider_changed),
            Watch(IRSA, _rivals, when=spec_changed),
            Watch(kinds.SERVICE_ACCOUNT, irsas_concerned),
            Watch(kinds.NAMESPACE, _present_in, when=lambda old, new: is_terminating(new)),
        ]

    def reconcile(self, run: Run) -> Outcome:
        grant, accounts = role_grant_of(run.obj), Accounts(run)
        trusted = _uncontested(grant, accounts)
        accounts.withdraw(keep=trusted)
        _keep_listed(run, trusted)

        setups = setups_in(run.view)
        provider = provider_of(setups[0]) if setups else None
        unready = _wait_for_setup(setups, provider)
        made = as_made(grant, recorded_arn(run))
        if faults := [*self._faults(grant, provider), *check_unchanged(grant, made)]:
            unready = stalled("InvalidSpec", str(InvalidObjectError(faults)))
        if unready:
            # It can still be narrowed, but gains nothing.
            run.children.hold(unready)
        outcome = self._serve(run, made, provider, trusted, accounts) if provider else idle()
        return _worst(outcome, unready, _trouble(run, accounts, _APPLY_FAILED))

    def while_paused(self, run: Run) -> Outcome:
        # A pause is for editing the role by hand, so its end calls for a fresh look.
        self._roles.doubt(run.key)
        return idle()

    def finalize(self, run: Run) -> Outcome:
        accounts = Accounts(run)
        if dig(run.obj, "spec", "cleanup") is not True:
            accounts.release()
        else:
            try:
                until = self._roles.delete(run)
            except AwsError as error:
                return failed(run, _DELETE_FAILED, error)
            accounts.withdraw()
            if until:
                return progressing(
                    "Deleting", "making sure that IAM has no such role", again_at=until
                )
        if trouble := _trouble(run, accounts, _DELETE_FAILED):
            return trouble
        self._roles.forget(run.key)
        return idle()

    def _serve(
        self, run: Run, grant: RoleGrant, provider: Provider, trusted: list[Key], accounts: Accounts
    ) -> Outcome:
        try:
            role = self._roles.sync(run, grant, provider, trusted)
        except NotOursError as error:
            record_arn(run, None)
            return stuck(run, "Conflict", str(error))
        except AwsError as error:
            return failed(run, _ROLE_FAILED, error)
        if role.arn is None:
            return idle()
        accounts.serve(trusted, role.arn, cleanup=grant.spec.cleanup)
        record_arn(run, role.arn)
        run.status["serviceAccounts"] = [key._asdict() for key in accounts.served]
        if role.failures:
            return failed(run, _ROLE_FAILED, *role.failures)
        message = f"{count(len(trusted), 'ServiceAccount')} may assume {role.arn}"
        return done(_READY, message, again_at=role.due)

    def _faults(self, grant: RoleGrant, provider: Provider | None) -> Iterator[Finding]:
        yield from check_irsa(grant)
        if provider:
            yield from check_account_of(grant, provider)
            for usage in usage_of(grant, provider, self.settings):
                yield from usage.check()


def _uncontested(grant: RoleGrant, accounts: Accounts) -> list[Key]:
    held = []
    for account in grant.accounts:
        if (holder := holder_of(account, accounts.run.view)) in (None, grant.key):
            held.append(account)
        else:
            accounts.conflicts.append(
                f"the ServiceAccount {quote(account)} is claimed by the IRSA {quote(holder)}; "
                "take it out of one of the two"
            )
    return held


def _keep_listed(run: Run, trusted: list[Key]) -> None:
    """A withdrawn account leaves the status even if the pass gets no further."""
    if listed := run.status.get("serviceAccounts"):
        kept = [key._asdict() for key in trusted]
        run.status["serviceAccounts"] = [each for each in listed if each in kept]


def _wait_for_setup(setups: list[Obj], provider: Provider | None) -> Outcome | None:
    listed = enumerate_some([quote(key_of(setup)) for setup in setups])
    if not setups:
        return waiting("IRSASetupNotFound", "the cluster has no IRSASetup; create one")
    if len(setups) > 1:
        return waiting("MultipleIRSASetups", f"the cluster has the IRSASetups {listed}; keep one")
    if not declares(setups[0], provider):
        # If that lasts, the IRSASetup has the Event.
        message = f"waiting for the IRSASetup {listed}; see its status"
        return progressing("IRSASetupNotReady", message)
    return None


def _trouble(run: Run, accounts: Accounts, reason: str) -> Outcome | None:
    if accounts.failures:
        return retry(reason, enumerate_some(accounts.failures, 3, "; "))
    if (trouble := run.children.trouble()) and trouble.state is State.RETRY:
        return replace(trouble, reason=reason)
    if accounts.conflicts:
        return stalled("Conflict", enumerate_some(accounts.conflicts, 3, ". "))
    if accounts.absent_namespaces:
        listed = enumerate_some([f"namespace {quote(each)}" for each in accounts.absent_namespaces])
        return waiting("NamespaceNotFound", f"not found: {listed}")
    return None


def _worst(role: Outcome, *others: Outcome | None) -> Outcome:
    """Whatever is reported, the role's own timer runs on."""
    worst = max(filter(None, (role, *others)), key=lambda outcome: outcome.state)
    return replace(worst, again_at=role.again_at)


def _provider_changed(old: Obj, new: Obj) -> bool:
    was, now = provider_of(old), provider_of(new)
    return was != now or declares(old, was) != declares(new, now)


def _rivals(view: View, irsa: Obj) -> Iterator[Key]:
    yield from view.find_keys(BY_ROLE, role_name_of(irsa).lower())
    for account in accounts_of(irsa):
        yield from view.find_keys(BY_ACCOUNT, str(account))


def _present_in(view: View, namespace: Obj) -> list[Key]:
    return view.find_keys(_BY_NAMESPACE, name_of(namespace))


RECONCILERS = (IRSAReconciler,)

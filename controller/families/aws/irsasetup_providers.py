"""The cluster's OIDC provider on EKS, and in other accounts."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from common import times
from common.families.aws.issuers import EXISTS_CONDITION
from common.families.aws.models import IRSASetupSpec, OtherAccount
from common.iam import arns
from common.iam.arns import Provider
from common.kube.objects import Key
from common.settings import ControllerSettings
from controller.families.aws.irsa_aws import Checks, aws_of, mark_of, set_condition
from controller.families.aws.services import providers
from controller.families.aws.services.errors import AwsError, NotOursError
from controller.runtime.reconciler import Run

# No watch tells when someone has created the provider.
_RECHECK = timedelta(minutes=1)


class _Verdict(NamedTuple):
    exists: bool | None
    reason: str
    message: str


class Providers:
    def __init__(self, settings: ControllerSettings) -> None:
        self._settings = settings
        self._checks: Checks[_Verdict | None] = Checks(settings.aws_resync)

    def keep(self, run: Run, spec: IRSASetupSpec, home: Provider) -> datetime:
        """When to look again. Raises AwsError or NotOursError, after trying each account."""
        check = self._checks.recent(run, home)
        verdict, due = (check.result, check.due) if check else (None, run.now + _RECHECK)
        if not check:
            trouble = [self._ensure(run, each, home) for each in _places(spec)]
            verdict = self._verdict(run, home) if spec.mode == "eks" else None
            self._report(run, verdict)
            for error in filter(None, trouble):
                raise error
            if run.children.may_grant:
                soon = times.now() + min(_RECHECK, self._settings.aws_resync)
                is_fine = verdict is None or verdict.exists
                due = self._checks.remember(run, home, verdict, None if is_fine else soon).due
        else:
            self._report(run, verdict)
        return due

    def remove(self, run: Run, spec: IRSASetupSpec, issuers: Iterable[str]) -> bool:
        """Whether all are gone. One that we did not create stays."""
        places = _places(spec) if spec.mode == "eks" else [None, *spec.accounts]
        aws, gone = aws_of(run, self._settings), []
        for issuer in issuers:
            for account in places:
                provider = _in(account, Provider(*aws.identity(), issuer))
                gone.append(
                    providers.remove(aws.iam_in(account), provider, mark_of(run, self._settings))
                )
        return all(gone)

    def forget(self, key: Key) -> None:
        self._checks.forget(key)

    def _ensure(
        self, run: Run, account: OtherAccount | None, home: Provider
    ) -> AwsError | NotOursError | None:
        iam, provider = aws_of(run, self._settings).iam_in(account), _in(account, home)
        try:
            if run.children.may_grant:
                if created := providers.ensure(iam, provider, mark_of(run, self._settings)):
                    self._checks.note_write(run.key)
                    run.events.normal("Updated", created)
            elif providers.problem_with(iam, provider):
                run.children.withhold()
        except AwsError as error:
            return AwsError(f"in the account {provider.account}, {error}", error.code)
        except NotOursError as error:
            return error
        return None

    def _verdict(self, run: Run, home: Provider) -> _Verdict:
        try:
            problem = providers.problem_with(aws_of(run, self._settings).iam, home)
        except AwsError as error:
            return _Verdict(None, "NotChecked", str(error))
        if problem:
            fix = "mend that in IAM, or set spec.createProvider to have it created"
            return _Verdict(
                False, "ProviderMissing", f"{problem}, so no Pod gets a role by web identity; {fix}"
            )
        return _Verdict(True, "ProviderFound", f"IAM has {home.arn}")

    def _report(self, run: Run, verdict: _Verdict | None) -> None:
        if verdict and set_condition(run, EXISTS_CONDITION, *verdict) and verdict.exists is False:
            run.events.warning(verdict.reason, verdict.message)


def _places(spec: IRSASetupSpec) -> list[OtherAccount | None]:
    """The accounts in which we create it. None is our own."""
    return [*([None] if spec.mode == "eks" and spec.create_provider else []), *spec.accounts]


def _in(account: OtherAccount | None, home: Provider) -> Provider:
    return home._replace(account=arns.account_in(account.role_arn)) if account else home

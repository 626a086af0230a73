"""What ZUsers and ZGroups share: both can be suspended, expire, and be stored invalid."""

from collections.abc import Iterable
from datetime import datetime

from common import times
from common.definition import Definition
from common.families.people.grants import Inactivity, expiry_of, why_inactive
from common.findings import Finding, InvalidObjectError
from common.kube.objects import Obj, is_terminating
from common.kube.view import View
from controller.runtime.outcome import Outcome, done, stalled
from controller.runtime.reconciler import Reconciler, Run


class ExpiringReconciler(Reconciler):
    def is_paused(self, obj: Obj, view: View) -> bool:
        # A pause must never be a way to keep access.
        return super().is_paused(obj, view) and not self.is_revoking(obj)

    def is_revoking(self, obj: Obj) -> bool:
        return is_terminating(obj) or why_inactive(obj, times.now()) is not None

    def basis(self, run: Run) -> list[tuple[Definition, Obj]]:
        """A suspension does not pass admission, and what is inactive grants nothing anyway."""
        return [] if self.is_revoking(run.obj) else [(self.definition, run.obj)]

    def deadline(self, obj: Obj) -> datetime | None:
        return expiry_of(obj)


def inactive(run: Run, reason: Inactivity, effect: str) -> Outcome:
    cause = "suspended" if reason == "Suspended" else f"expired at {run.obj['spec']['expiresAt']}"
    return done(reason, f"{cause}; {effect}", ready=False)


def hold_if_invalid(run: Run, findings: Iterable[Finding]) -> None:
    """It can still be narrowed, but gains nothing until it is mended."""
    if faults := list(findings):
        run.children.hold(stalled("InvalidSpec", str(InvalidObjectError(faults))))
        run.children.withhold()

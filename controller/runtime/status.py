"""Turning an outcome into kstatus conditions."""

from datetime import datetime

from common.kube.objects import Obj, condition_of, dig
from common.text import printable, shorten
from common.times import format_time
from controller.runtime.outcome import Outcome, State

_LONGEST_MESSAGE = 2048
# kstatus reads these two by presence, so each is removed when it no longer holds.
_ABNORMAL = {
    State.PROGRESSING: "Reconciling",
    State.WAITING: "Reconciling",
    State.RETRY: "Reconciling",
    State.STALLED: "Stalled",
}


def condition(
    obj: Obj, condition_type: str, holds: bool | None, reason: str, message: str, now: datetime
) -> Obj:
    """A condition of `obj`, which keeps its transition time while its status stays the same."""
    status = "Unknown" if holds is None else str(holds)
    previous = condition_of(obj, condition_type) or {}
    since = previous.get("lastTransitionTime") if previous.get("status") == status else None
    return {
        "type": condition_type,
        "status": status,
        "reason": reason,
        "message": shorten(printable(message), _LONGEST_MESSAGE),
        "lastTransitionTime": since or format_time(now),
        "observedGeneration": dig(obj, "metadata", "generation"),
    }


def with_outcome(obj: Obj, status: Obj, outcome: Outcome, now: datetime) -> Obj:
    """`status` with the conditions that the outcome decides. Other conditions stay."""
    decided = {"Ready": outcome.ready}
    if outcome.state in _ABNORMAL:
        decided[_ABNORMAL[outcome.state]] = True
    ours = [
        condition(obj, name, holds, outcome.reason, outcome.message, now)
        for name, holds in decided.items()
    ]
    others = [
        each
        for each in status.get("conditions") or ()
        if each["type"] not in ("Ready", *_ABNORMAL.values())
    ]
    generation = dig(obj, "metadata", "generation")
    return {**status, "observedGeneration": generation, "conditions": ours + others}

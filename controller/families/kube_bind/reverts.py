"""Tells a fight with another controller from ordinary drift."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from common.kube.objects import Obj

# Two controllers get this far within a second. A person with kubectl does not by accident.
_REVERTS_IN_A_FIGHT = 10
TRUCE = timedelta(seconds=30)
# Longer than a truce, so that the one attempt after it counts towards the same fight.
_FORGOTTEN_AFTER = 2 * TRUCE


@dataclass
class Reverts:
    """Counts how often each object had to be written again as it was already written.

    One sweep that deletes many bindings, once each, is no fight.
    """

    _wanted: int | None = None
    _streaks: Counter[str] = field(default_factory=Counter)
    _latest: datetime | None = None

    def is_new(self, wanted: list[Obj]) -> bool:
        return hash(repr(wanted)) != self._wanted

    def record(self, wanted: list[Obj], *, wrote: Collection[str], now: datetime) -> None:
        if wrote and not self.is_new(wanted):
            if self._latest and now - self._latest >= _FORGOTTEN_AFTER:
                self._streaks.clear()
            self._streaks.update(wrote)
            self._latest = now
        self._wanted = hash(repr(wanted))

    def truce_until(self, now: datetime) -> datetime | None:
        """Until when to leave the objects alone, if there is a fight."""
        is_fight = max(self._streaks.values(), default=0) >= _REVERTS_IN_A_FIGHT
        if is_fight and self._latest and now < self._latest + TRUCE:
            return self._latest + TRUCE
        return None

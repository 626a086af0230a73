"""A work queue with priorities and timers, in which a key waits once and has one worker.

It also shares the workers out. Namespaces take turns, none gets more than its share, and one
worker is always kept from granting, so that a revocation finds it free.
"""

import heapq
import sys
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Container, Hashable
from enum import IntEnum
from typing import NamedTuple

from common.kube.objects import Key


class Priority(IntEnum):
    REVOCATION = 0
    CHANGE = 1
    RESYNC = 2
    """Start-up and periodic reconciles, which mostly find nothing to do."""


class Work(NamedTuple):
    key: Key
    priority: Priority
    waited: float


class _Lane:
    """The keys of one priority and since when each has waited, in a line for each namespace."""

    def __init__(self) -> None:
        self._lines: OrderedDict[str, OrderedDict[Key, float]] = OrderedDict()

    def __bool__(self) -> bool:
        return bool(self._lines)

    def put(self, key: Key, since: float, *, first: bool = False) -> None:
        line = self._lines.setdefault(key.namespace, OrderedDict())
        line[key] = since
        line.move_to_end(key, last=not first)

    def remove(self, key: Key) -> float:
        since = self._lines[key.namespace].pop(key)
        if not self._lines[key.namespace]:
            del self._lines[key.namespace]
        return since

    def pop(self, passed_over: Container[str]) -> tuple[Key, float] | None:
        namespace = next((each for each in self._lines if each not in passed_over), None)
        if namespace is None:
            return None
        self._lines.move_to_end(namespace)
        key = next(iter(self._lines[namespace]))
        return key, self.remove(key)


class WorkQueue:
    def __init__(
        self,
        granters: int = sys.maxsize,
        on_add: Callable[[], None] | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`granters` reconciles may grant at once. It takes one worker more than that."""
        self._granters = granters
        # At least two, so that one slow object does not stop its namespace.
        self._share = max(2, granters // 2)
        self._on_add = on_add
        self._clock = clock
        self._changed = threading.Condition()
        self._lanes = [_Lane() for _ in Priority]
        self._wanted: dict[Key, Priority] = {}
        """Keys in a lane, and running keys that must run again."""
        self._running: dict[Key, float] = {}
        self._granting: set[Key] = set()
        """The running keys that may grant. The others only revoke."""
        self._yielded: set[Key] = set()
        """Keys whose long reconcile has made way, and that wait for a worker again."""
        self._causes: dict[Key, list[tuple[Hashable, Priority]]] = {}
        """The causes for which running keys were added, which may prove to be their own doing."""
        self._timers: dict[Key, tuple[float, Priority]] = {}
        self._agenda: list[tuple[float, Key]] = []
        """A heap over the timers. An entry whose timer has moved is skipped when it comes up."""
        self._closed = False

    def __len__(self) -> int:
        return len(self._wanted)

    def add(self, key: Key, priority: Priority = Priority.CHANGE, cause: Hashable = None) -> bool:
        """Whether the key now waits in a lane, which a running key does not."""
        with self._changed:
            if cause is not None and key in self._running:
                self._causes.setdefault(key, []).append((cause, priority))
            else:
                self._add(key, priority)
            return key not in self._running

    def add_after(self, key: Key, delay: float, priority: Priority = Priority.CHANGE) -> None:
        """A key has one timer, its earliest. The reconcile that it starts sets the next."""
        with self._changed:
            due = self._clock() + delay
            if key in self._timers and self._timers[key][0] <= due:
                return
            self._timers[key] = (due, priority)
            heapq.heappush(self._agenda, (due, key))
            if len(self._agenda) > 2 * len(self._timers) + 64:
                self._agenda = sorted((at, each) for each, (at, _) in self._timers.items())
            if self._agenda[0] == (due, key):
                self._changed.notify_all()

    def can_promote(self, key: Key) -> bool:
        """Whether the key waits in a lane behind the revocations."""
        with self._changed:
            return key not in self._running and self._wanted.get(key, 0) > Priority.REVOCATION

    def promote(self, key: Key) -> None:
        """Make a revocation of a key, unless a worker has come to it in the meantime."""
        with self._changed:
            if self.can_promote(key):
                self._add(key, Priority.REVOCATION)

    def take(self, *, wait: bool = True) -> Work | None:
        """The most pressing key, which the caller must `finish`. None once closed."""
        with self._changed:
            while not self._closed:
                now = self._clock()
                self._fire_timers(now)
                if work := self._start_next(now):
                    return work
                if not wait:
                    break
                # The cap keeps a timer that is centuries away within what a lock can wait.
                self._changed.wait(min(self._agenda[0][0] - now, 3600) if self._agenda else None)
            return None

    def may_grant(self, key: Key, *, is_long: bool = False) -> bool:
        """Whether a running key may make one more grant, or must make way."""
        with self._changed:
            revocations = self._lanes[Priority.REVOCATION]
            if key not in self._granting:
                is_full = len(self._granting) >= self._granters
                if revocations or is_full or key.namespace in self._at_share(self._granting):
                    return False
                self._granting.add(key)
            if revocations and len(self._running) > self._granters:
                return False
            if is_long and self._is_awaited(key):
                self._yielded.add(key)
                return False
            return True

    def requeue_unless_caused(self, key: Key, caused: Container[Hashable]) -> bool:
        """Whether a running key was added, since this was last asked, for what it did not cause."""
        with self._changed:
            causes = self._causes.pop(key, ())
            foreign = [priority for cause, priority in causes if cause not in caused]
            if foreign:
                self._add(key, min(foreign))
            return bool(foreign)

    def finish(
        self, key: Key, caused: Container[Hashable] = (), resume: Priority | None = None
    ) -> bool:
        """Whether the key runs again for a change, which it had not `caused`.

        One that must `resume` is next in its namespace, unless it made way after a long reconcile.
        """
        with self._changed:
            self.requeue_unless_caused(key, caused)
            has_changed = key in self._wanted
            if resume is None:
                self._yielded.discard(key)
            else:
                self._add(key, resume)
            del self._running[key]
            self._granting.discard(key)
            if key in self._wanted:
                first = resume is not None and key not in self._yielded
                self._lanes[self._wanted[key]].put(key, self._clock(), first=first)
            if self._wanted:
                self._changed.notify()
            return has_changed

    def is_idle(self) -> bool:
        """Whether nothing is queued or running. Timers do not count."""
        with self._changed:
            return not self._wanted and not self._running

    def running_times(self) -> list[float]:
        with self._changed:
            return [self._clock() - since for since in self._running.values()]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _add(self, key: Key, priority: Priority) -> None:
        previous = self._wanted.get(key)
        if previous is not None and previous <= priority:
            return
        self._wanted[key] = priority
        if previous is None and self._on_add:
            self._on_add()
        if key not in self._running:
            since = self._clock() if previous is None else self._lanes[previous].remove(key)
            self._lanes[priority].put(key, since)
            self._changed.notify()

    def _start_next(self, now: float) -> Work | None:
        for priority, lane in zip(Priority, self._lanes, strict=True):
            grants = priority is not Priority.REVOCATION
            if not lane or (grants and len(self._granting) >= self._granters):
                continue
            alike = self._granting if grants else self._running.keys() - self._granting
            if found := lane.pop(passed_over=self._at_share(alike)):
                key, since = found
                self._running[key] = now
                self._timers.pop(key, None)
                self._yielded.discard(key)
                if grants:
                    self._granting.add(key)
                return Work(key, self._wanted.pop(key), now - since)
        return None

    def _at_share(self, running: set[Key]) -> set[str]:
        """The namespaces that have all the workers that they may."""
        counts = Counter(key.namespace for key in running)
        return {namespace for namespace, count in counts.items() if count >= self._share}

    def _is_awaited(self, key: Key) -> bool:
        """One namespace's long reconciles do not yield to each other, as nobody would gain."""
        waiting = len(self._wanted) - sum(each in self._wanted for each in self._running)
        return waiting > sum(each.namespace == key.namespace for each in self._yielded)

    def _fire_timers(self, now: float) -> None:
        while self._agenda and self._agenda[0][0] <= now:
            due, key = heapq.heappop(self._agenda)
            if key in self._timers and self._timers[key][0] == due:
                self._add(key, self._timers.pop(key)[1])

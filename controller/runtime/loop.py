"""One reconciler at work on one cluster: changes become keys, and workers take the keys."""

import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import structlog

from common import times
from common.backoff import backoff
from common.errors import GrantkeeperError
from common.kube import kinds
from common.kube.errors import NotFoundError, StaleError
from common.kube.objects import Key, Obj, key_of, labels_of, name_of
from common.kube.store import Listener, Store
from common.kube.view import View
from common.ownership import by_owner, owner_of, parse_owner
from controller.runtime import coverage
from controller.runtime.cluster import CachedCluster, change_to
from controller.runtime.events import EventWriter
from controller.runtime.ledger import Ledger
from controller.runtime.lifecycle import run_reconcile, sweep_orphans
from controller.runtime.metrics import LoopMetrics
from controller.runtime.outcome import Outcome, State, retry
from controller.runtime.queue import Priority, Work, WorkQueue
from controller.runtime.reconciler import Reconciler, Watch
from controller.runtime.slot import WorkerSlot

# The first retry is nearly free, and a minute is the longest that a mended fault goes unnoticed.
_FIRST_RETRY, _LONGEST_RETRY = 0.05, 60.0
# Every request has a timeout of a minute at most, so a reconcile this old is stuck, not slow.
_WEDGED_AFTER = 600.0

_log = structlog.get_logger()


class Loop:
    def __init__(self, reconciler: Reconciler, cluster: CachedCluster) -> None:
        self._reconciler = reconciler
        self._cluster = cluster
        self._metrics = LoopMetrics(cluster.name, reconciler.name)
        self._queue = WorkQueue(reconciler.settings.workers, on_add=self._metrics.adds.inc)
        self._ledger = Ledger(reconciler, cluster.cache)
        self._unsorted = WorkQueue()
        """Waiting keys that may be revocations. Finding out is too slow for a watch's thread."""
        self._events = EventWriter(cluster.client)
        self._subscriptions: list[tuple[Store, Listener]] = []
        self._failures: Counter[Key] = Counter()
        self._stalled: set[Key] = set()
        self._was_guarded = False
        self._selectors: list[Obj] = []
        self._guard_lock = threading.Lock()
        self._workers = [
            threading.Thread(target=self._work, name=reconciler.name, daemon=True)
            for _ in range(reconciler.settings.workers + 1)
        ]

    def start(self) -> None:
        """Call once the reconciler's kinds are listed."""
        reconciler = self._reconciler
        self._subscribe(reconciler.kind, self._on_own_change)
        watches = [*reconciler.watches(), *(Watch(k, self._owner_keys) for k in reconciler.owns)]
        for watch in watches:
            self._subscribe(watch.kind, partial(self._on_related_change, watch))
        # Only the kinds that are served need a hook, so a CRD can change the answer too.
        with self._guard_lock:
            for kind in (kinds.VALIDATING_CONFIGURATION, kinds.CRD):
                self._subscribe(kind, self._on_guard_change)
            self._was_guarded, self._selectors = self._coverage()
        self._subscribe(kinds.NAMESPACE, self._on_namespace_change)
        self._export_gauges()
        self._resync()
        for worker in self._workers:
            worker.start()
        self._events.thread.start()
        threading.Thread(target=self._sort, name=f"{reconciler.name}-sort", daemon=True).start()

    def stop(self) -> None:
        """Start no further reconcile."""
        for store, listener in self._subscriptions:
            store.unsubscribe(listener)
        self._queue.close()
        self._unsorted.close()
        self._metrics.retire()
        threading.Thread(target=self._close_events, name="events-close", daemon=True).start()

    def join(self, deadline: float) -> bool:
        """Wait for running reconciles until a time on the monotonic clock. True if all ended."""
        for thread in (*self._workers, self._events.thread):
            thread.join(max(0.0, deadline - time.monotonic()))
        return not any(worker.is_alive() for worker in self._workers)

    def is_idle(self) -> bool:
        return self._queue.is_idle() and self._events.is_idle()

    def is_wedged(self) -> bool:
        stuck = sum(age > _WEDGED_AFTER for age in self._queue.running_times())
        # The last worker is kept for revocations.
        return stuck >= sum(worker.is_alive() for worker in self._workers) - 1

    def _close_events(self) -> None:
        for worker in self._workers:
            worker.join()
        self._events.close()

    def _subscribe(self, kind: kinds.Kind, listener: Listener) -> None:
        store = self._cluster.cache.store(kind)
        store.subscribe(listener)
        self._subscriptions.append((store, listener))

    def _export_gauges(self) -> None:
        metrics, ages = self._metrics, self._queue.running_times
        metrics.workers.set(len(self._workers))
        metrics.depth.set_function(lambda: len(self._queue))
        metrics.stalled.set_function(lambda: len(self._stalled))
        metrics.unguarded.set_function(lambda: not self._was_guarded)
        metrics.active.set_function(lambda: len(ages()))
        metrics.longest.set_function(lambda: max(ages(), default=0))
        metrics.unfinished.set_function(lambda: sum(ages()))

    def _resync(self) -> None:
        """Queue every object, and the owner of every child: it may have gone while we were away."""
        reconciler, cache = self._reconciler, self._cluster.cache
        owners = set(owners_of_children(reconciler, cache))
        for key in sorted({*cache.keys(reconciler.kind), *owners}):
            obj = cache.get(reconciler.kind, *key)
            until = reconciler.rests_until(obj) if obj and key not in owners else None
            if until is None:
                self._enqueue(key, obj, Priority.RESYNC)
            elif until != times.NEVER:
                self._queue.add_after(key, (until - times.now()).total_seconds(), Priority.RESYNC)

    def _enqueue(
        self, key: Key, obj: Obj | None, priority: Priority, cause: Hashable = None
    ) -> None:
        revoking = obj is None or self._reconciler.is_revoking(obj)
        self._add(key, Priority.REVOCATION if revoking else priority, cause)
        self._arm_deadline(key, obj)

    def _add(self, key: Key, priority: Priority, cause: Hashable) -> None:
        if self._queue.add(key, priority, cause):
            self._unsorted.add(key, priority)

    def _sort(self) -> None:
        """Move to the front each waiting key whose reconcile will take access away."""
        while work := self._unsorted.take():
            key = work.key
            try:
                if self._queue.can_promote(key):
                    obj = self._cluster.cache.get(self._reconciler.kind, *key)
                    if obj is None or self._ledger.holds_too_much(key, obj):
                        self._queue.promote(key)
            except Exception:
                _log.exception("cannot tell whether a change revokes", object=str(key))
                self._queue.promote(key)
            finally:
                self._unsorted.finish(key)

    def _arm_deadline(self, key: Key, obj: Obj | None) -> None:
        deadline = self._reconciler.deadline(obj) if obj else None
        if deadline and (left := (deadline - times.now()).total_seconds()) > 0:
            self._queue.add_after(key, left, Priority.REVOCATION)

    def _on_own_change(self, old: Obj | None, new: Obj | None) -> None:
        self._enqueue(key_of(new or old or {}), new, Priority.CHANGE, change_to(old, new))

    def _on_related_change(self, watch: Watch, old: Obj | None, new: Obj | None) -> None:
        if old and new and not watch.when(old, new):
            return
        cache = self._cluster.cache
        for key in {key for obj in (old, new) if obj for key in watch.keys(cache, obj)}:
            if watch.delay:
                self._queue.add_after(key, watch.delay)
            else:
                self._add(key, Priority.CHANGE, change_to(old, new))

    def _on_guard_change(self, old: Obj | None, new: Obj | None) -> None:
        with self._guard_lock:
            if (now := self._coverage()) != (self._was_guarded, self._selectors):
                self._was_guarded, self._selectors = now
                self._resync()

    def _on_namespace_change(self, old: Obj | None, new: Obj | None) -> None:
        """Its labels decide whether a hook with a namespaceSelector is called there."""
        if self._selectors and new and labels_of(new) != labels_of(old or {}):
            for key in self._cluster.cache.keys(self._reconciler.kind, name_of(new)):
                self._add(key, Priority.CHANGE, change_to(old, new))

    def _coverage(self) -> tuple[bool, list[Obj]]:
        hooks = coverage.live_hooks(self._cluster.cache)
        selectors = [each["namespaceSelector"] for each in hooks if each.get("namespaceSelector")]
        return self._cluster.is_guarded(*self._reconciler.guarded), selectors

    def _owner_keys(self, _: View, child: Obj) -> Iterable[Key]:
        owner = owner_of(child)
        return [owner.key] if owner and owner.kind == self._reconciler.kind.name else []

    def _work(self) -> None:
        while work := self._queue.take():
            structlog.contextvars.bind_contextvars(
                cluster=self._cluster.name, controller=self._reconciler.name, object=str(work.key)
            )
            cluster, started = replace(self._cluster, written=set()), time.monotonic()
            slot = WorkerSlot(self._reconciler, cluster, work, self._queue, self._ledger)
            resume = None
            try:
                outcome = self._attempt(cluster, work.key, slot)
                took = time.monotonic() - started
                self._settle(work._replace(priority=slot.priority), outcome, took)
                resume = _resumption(work, outcome)
            finally:
                # The watch often tells of a write before its answer does, so only now is it known
                # which changes were the reconcile's own. A key that only resumes has done its
                # revoking. Promoted again, such keys could make way for each other for ever.
                if self._queue.finish(work.key, cluster.written, resume):
                    self._unsorted.add(work.key)

    def _run(self, cluster: CachedCluster, key: Key, slot: WorkerSlot) -> Outcome:
        return run_reconcile(self._reconciler, cluster, key, slot, self._events)

    def _attempt(self, cluster: CachedCluster, key: Key, slot: WorkerSlot) -> Outcome:
        # Armed first, so that a deadline which falls during the reconcile starts another.
        obj = cluster.cache.get(self._reconciler.kind, *key)
        self._arm_deadline(key, obj)
        is_awaited = obj is not None and self._reconciler.is_awaited(obj)
        try:
            with cluster.right_of_way.held() if is_awaited else nullcontext():
                return self._run(cluster, key, slot)
        except (StaleError, NotFoundError):
            return retry("", "the object changed during the pass")
        except GrantkeeperError as error:
            return retry("RequestFailed", str(error))
        except Exception as error:
            _log.exception("pass crashed")
            return retry("InternalError", type(error).__name__)

    def _settle(self, work: Work, outcome: Outcome, took: float) -> None:
        """Turn an outcome into the next timer, the metrics and a line of log."""
        key, metrics = work.key, self._metrics
        if outcome.again_at:
            self._queue.add_after(key, (outcome.again_at - times.now()).total_seconds())
        if outcome.state is State.RETRY:
            self._failures[key] += 1
            delay = backoff(self._failures[key], first=_FIRST_RETRY, longest=_LONGEST_RETRY)
            self._queue.add_after(key, delay, work.priority)
            metrics.retries.inc()
        else:
            self._failures.pop(key, None)
        if outcome.state is State.STALLED:
            self._stalled.add(key)
            metrics.stalls.inc()
        else:
            self._stalled.discard(key)

        # Losing a race for the object is routine, and has no reason to report.
        failed = outcome.failed and bool(outcome.reason)
        if failed and outcome.state is State.RETRY:
            metrics.errors.inc()
        again = outcome.again_at or outcome.is_partial or outcome.state is State.RETRY
        metrics.reconciles["error" if failed else "requeue_after" if again else "success"].inc()
        metrics.wait_time.observe(work.waited)
        metrics.work_time.observe(took)
        metrics.reconcile_time.observe(took)
        (_log.warning if failed else _log.debug)(
            "reconciled",
            state=outcome.state.name.lower(),
            reason=outcome.reason,
            message=outcome.message,
            seconds=round(took, 4),
        )


class Sweep(Loop):
    """For a kind whose CRD is gone: it revokes what that kind's objects left, and no more."""

    def _run(self, cluster: CachedCluster, key: Key, slot: WorkerSlot) -> Outcome:
        return sweep_orphans(self._reconciler, cluster, key)


def owners_of_children(reconciler: Reconciler, view: View) -> set[Key]:
    marks = (
        mark for kind in reconciler.owns for mark in view.store(kind).index_values(by_owner(kind))
    )
    return {
        each.key for each in map(parse_owner, marks) if each and each.kind == reconciler.kind.name
    }


def _resumption(work: Work, outcome: Outcome) -> Priority | None:
    """Where the rest of a reconcile waits. A revocation that failed is left to its retry."""
    if not outcome.is_partial:
        return None
    if work.priority is Priority.REVOCATION:
        return None if outcome.failed else Priority.CHANGE
    return work.priority

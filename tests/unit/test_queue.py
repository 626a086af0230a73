from itertools import chain

import pytest

from common.backoff import backoff
from common.kube.objects import Key
from controller.runtime.queue import Priority, WorkQueue

A, B, C = (Key("ns", name) for name in "abc")


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def queue(clock):
    return WorkQueue(clock=clock)


def drain(queue):
    keys = []
    while work := queue.take(wait=False):
        keys.append(work.key)
        queue.finish(work.key)
    return keys


def test_a_key_waits_once_and_keeps_its_place(queue):
    for key in (A, B, A):
        queue.add(key)
    assert drain(queue) == [A, B]


def test_revocations_and_changes_overtake_start_up_work(queue):
    for key in (A, B, C):
        queue.add(key, Priority.RESYNC)
    queue.add(B, Priority.CHANGE)
    queue.add(C, Priority.REVOCATION)
    queue.add(C, Priority.RESYNC)
    assert drain(queue) == [C, B, A]


@pytest.mark.parametrize(
    ("causes", "again"), [(["own"], []), (["own", "other"], [A]), ([None, "own"], [A])]
)
def test_a_reconcile_does_not_run_again_for_what_it_caused(queue, causes, again):
    queue.add(A)
    queue.take()
    for cause in causes:
        queue.add(A, cause=cause)
    queue.finish(A, caused={"own"})
    assert drain(queue) == again


def test_a_key_changed_during_its_reconcile_runs_again_but_not_beside_it(queue):
    queue.add(A)
    queue.take()
    queue.add(A)
    assert drain(queue) == []
    assert not queue.is_idle()
    queue.finish(A)
    assert drain(queue) == [A]
    assert queue.is_idle()


def test_the_earliest_timer_fires_once(queue, clock):
    for delay in (30, 10, 20):
        queue.add_after(A, delay)
    clock.now = 9
    assert drain(queue) == []
    clock.now = 10
    assert drain(queue) == [A]
    clock.now = 99
    assert drain(queue) == []


def test_a_timer_survives_the_compaction_of_its_predecessors(queue, clock):
    queue.add_after(B, 500)
    for delay in range(400, 0, -1):
        queue.add_after(A, delay)
    clock.now = 500
    assert drain(queue) == [A, B]


def test_a_closed_queue_hands_out_nothing(queue):
    queue.add(A)
    queue.close()
    assert queue.take() is None


@pytest.mark.parametrize(("failures", "full"), [(1, 1), (4, 8), (10**6, 60)])
def test_backoff_doubles_up_to_its_limit(failures, full):
    assert 0.8 * full <= backoff(failures, first=1, longest=60) <= full


def keys(namespace, count):
    return [Key(namespace, f"user-{number}") for number in range(count)]


def filled(granters, *groups, priority=Priority.CHANGE):
    queue = WorkQueue(granters)
    for key in chain(*groups):
        queue.add(key, priority)
    return queue


def take_all(queue):
    """What starts while nothing ends."""
    return [work.key for work in iter(lambda: queue.take(wait=False), None)]


def test_namespaces_take_turns():
    many, few = keys("many", 4), keys("few", 2)
    assert drain(filled(8, many, few)) == [many[0], few[0], many[1], few[1], many[2], many[3]]


@pytest.mark.parametrize("priority", Priority)
def test_one_namespace_gets_half_of_the_workers(priority):
    queue = filled(8, keys("many", 20), priority=priority)
    assert take_all(queue) == keys("many", 4)
    queue.add(A, priority)
    assert take_all(queue) == [A]


def test_the_last_worker_takes_only_revocations_and_may_not_grant():
    queue = filled(2, keys("one", 3), keys("two", 3))
    first, _ = take_all(queue)
    queue.add(A, Priority.REVOCATION)
    assert take_all(queue) == [A]
    assert not queue.may_grant(A)
    assert queue.may_grant(first)


def test_a_revocation_goes_on_to_grant_when_that_keeps_nobody_waiting():
    queue = filled(2, [A, B], priority=Priority.REVOCATION)
    queue.take()
    assert not queue.may_grant(A)
    queue.take()
    assert queue.may_grant(A)


def test_grants_stop_for_a_revocation_that_finds_no_worker():
    queue = filled(1, [A])
    queue.take()
    queue.add(B, Priority.REVOCATION)
    assert queue.may_grant(A)
    queue.take()
    queue.add(C, Priority.REVOCATION)
    assert not queue.may_grant(A)


def test_the_rest_of_a_short_reconcile_is_next_in_its_namespace():
    queue = filled(1, [A, B, C])
    queue.take()
    queue.finish(A, resume=Priority.CHANGE)
    assert drain(queue) == [A, B, C]


@pytest.mark.parametrize(("cause", "has_changed"), [("own", False), ("other", True)])
def test_resuming_is_not_a_change(cause, has_changed):
    queue = filled(1, [A])
    queue.take()
    queue.add(A, cause=cause)
    assert queue.finish(A, caused={"own"}, resume=Priority.CHANGE) is has_changed
    assert drain(queue) == [A]


def test_a_long_reconcile_makes_way_for_new_work_but_not_for_its_like():
    queue = filled(1, [A])
    queue.take()
    assert queue.may_grant(A, is_long=True)
    queue.add(B)
    assert queue.may_grant(A)
    assert not queue.may_grant(A, is_long=True)
    queue.finish(A, resume=Priority.CHANGE)
    assert take_all(queue) == [B]
    assert queue.may_grant(B, is_long=True)


def test_only_a_waiting_key_is_promoted():
    queue = filled(1, [A, B, C])
    queue.take()
    for key in (A, C, Key("ns", "never-queued")):
        queue.promote(key)
    queue.finish(A)
    assert drain(queue) == [C, B]

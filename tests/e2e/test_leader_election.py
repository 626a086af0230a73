"""One controller writes at a time, and another takes over when it goes."""

import os
import signal
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from common import install, times
from common.families.people.models import ZUSER
from common.kube.connect import connect
from common.kube.objects import new_object
from common.names import SUBDOMAIN
from controller.runtime import leader as election
from controller.runtime.leader import Elector, NotLeaderError, Timing, lease_name
from tests.support.kubectl import unique
from tests.support.observe import log_records, metric
from tests.support.probes import liveness, readiness
from tests.support.proxy import LOSE_ANSWER, Proxy
from tests.support.soak import long_form
from tests.support.waiting import eventually

QUICK = Timing(lease=3, term=2, renew=0.1, poll=0.1, request=2)


class Candidate:
    """An elector in this process, on a short Lease."""

    def __init__(self, kubeconfig, lease):
        self.lost, self._stop = threading.Event(), threading.Event()
        client = connect(kubeconfig).client
        self.elector = Elector(
            client, install.NAMESPACE, lease, on_lost=self.lost.set, timing=QUICK
        )
        self._thread = threading.Thread(target=self.elector.acquire, args=[self._stop])
        self._thread.start()

    def may_write(self):
        try:
            self.elector.fence()
        except NotLeaderError:
            return False
        return True

    def stop(self):
        self._stop.set()
        self._thread.join()
        self.elector.release()


@pytest.fixture
def kubeconfig(sandbox):
    return Path(sandbox.controller.env["KUBECONFIG"])


@pytest.fixture
def lease():
    return unique("lease")


@pytest.fixture
def candidate(kubeconfig, lease):
    with ExitStack() as stack:

        def enter(through=kubeconfig):
            new = Candidate(through, lease)
            stack.callback(new.stop)
            return new

        yield enter


@pytest.fixture
def proxy(kubeconfig, tmp_path):
    with Proxy(kubeconfig, tmp_path) as running:
        yield running


@pytest.fixture
def system(sandbox):
    return sandbox.kubectl.within(install.NAMESPACE)


def test_each_shard_has_a_valid_lease_of_its_own():
    names = [lease_name(each) for each in (None, "a", "A", "a_b", "a.b", "x" * 63)]
    assert len(set(names)) == len(names)
    assert all(map(SUBDOMAIN.allows, names))


def test_of_racing_candidates_one_leads_at_a_time(candidate, system, lease):
    waiting = [candidate() for _ in range(4)]
    while waiting:
        [leader] = eventually(lambda: [each for each in waiting if each.may_write()])
        leader.stop()
        assert not leader.may_write()
        assert not leader.lost.is_set()
        waiting.remove(leader)
    assert system.get("lease", lease)["spec"]["leaseTransitions"] == 3


def test_a_leader_that_cannot_renew_stops_before_another_starts(proxy, candidate):
    leader = candidate(proxy.kubeconfig)
    eventually(leader.may_write)
    standby = candidate()
    proxy.cut()
    eventually(lambda: standby.may_write() or leader.lost.is_set())
    assert not leader.may_write()
    eventually(standby.may_write)
    proxy.heal()
    assert leader.lost.is_set()
    assert not leader.may_write()


def test_the_fence_shuts_by_the_clock_before_any_thread_has_noticed(candidate, monkeypatch):
    leader = candidate()
    eventually(leader.may_write)
    clock = election._clock
    woken = threading.current_thread()
    # Only this thread sees the jump, as when a worker is the first to wake from a freeze.
    monkeypatch.setattr(
        election, "_clock", lambda: clock() + QUICK.term * (threading.current_thread() is woken)
    )
    assert not leader.may_write()
    assert not leader.lost.is_set()


def test_renewals_whose_answers_are_lost_do_not_cost_the_lease(proxy, candidate):
    leader = candidate(proxy.kubeconfig)
    eventually(leader.may_write)
    faults = iter([LOSE_ANSWER, 500, None, 429, 409, None, LOSE_ANSWER, None, 403])
    proxy.fault = lambda method, path: next(faults, None) if method == "PUT" else None
    eventually(lambda: proxy.seen[403])
    assert leader.may_write()


def test_deleting_the_lease_makes_no_second_leader(proxy, candidate, system, lease):
    leader = candidate()
    eventually(leader.may_write)
    polls = []
    proxy.fault = lambda method, path: polls.append(method)
    candidate(proxy.kubeconfig)
    eventually(lambda: len(polls) > 1)
    for _ in range(3):
        system.delete("lease", lease, "--wait=false")
        holder = eventually(lambda: system.get("lease", lease))["spec"]["holderIdentity"]
        assert holder == leader.elector.identity
    assert set(polls) == {"GET"}


def test_a_newcomer_waits_out_a_deleted_lease(proxy, candidate, system, lease):
    leader = candidate(proxy.kubeconfig)
    eventually(leader.may_write)
    proxy.cut()
    system.delete("lease", lease, "--wait=false")
    arrived = times.now()
    newcomer = candidate()
    eventually(newcomer.may_write)
    assert not leader.may_write()
    taken = times.parse_time(system.get("lease", lease)["spec"]["acquireTime"])
    assert (taken - arrived).total_seconds() > QUICK.term


def test_the_first_candidate_of_all_leads_at_its_first_attempt(kubeconfig, lease):
    elector = Elector(connect(kubeconfig).client, install.NAMESPACE, lease, on_lost=lambda: None)
    assert elector._try_to_acquire()
    elector.fence()


def test_a_leader_that_is_overwritten_stops_and_leaves_the_lease_alone(candidate, system, lease):
    leader = candidate()
    eventually(leader.may_write)
    system.patch("lease", lease, {"spec": {"holderIdentity": "another"}})
    eventually(leader.lost.is_set)
    leader.stop()
    assert system.get("lease", lease)["spec"]["holderIdentity"] == "another"


def leads(controller):
    return metric(controller, "leader_election_master_status") == 1


def seconds_from(moment, system):
    """Until the present holder took the controllers' Lease."""
    taken = system.get("lease", install.CONTROLLER)["spec"]["acquireTime"]
    return (times.parse_time(taken) - moment).total_seconds()


@pytest.fixture
def pair(sandbox):
    """The leader, which is the sandbox's own controller, and a standby."""
    eventually(lambda: leads(sandbox.controller))
    with sandbox.replica("controller") as standby:
        eventually(lambda: log_records(standby, event="waiting for the Lease"))
        yield sandbox.controller, standby
    sandbox.controller.start()
    eventually(lambda: leads(sandbox.controller))


def user(name):
    return new_object(ZUSER, "", name, spec={"roles": [{"name": "view"}]})


def test_a_terminated_leader_hands_over_at_once(pair, system, kubectl, soak):
    leader, standby = pair
    assert (readiness(standby), liveness(standby), leads(standby)) == ("ok", "ok", False)
    for _ in range(3 if soak else 1):
        signalled, start = times.now(), len(leader.log())
        leader.stop()
        assert leader.exit_code == 0
        assert "released the Lease" in leader.log()[start:]
        eventually(lambda standby=standby: leads(standby))
        print(f"took over {seconds_from(signalled, system):.1f} s after SIGTERM")
        assert seconds_from(signalled, system) < Timing().term
        leader.start()
        leader, standby = standby, leader
    kubectl.apply(user("after"))
    kubectl.wait_ready("zuser", "after")


@long_form
def test_after_kill_9_another_leads_within_20_seconds(pair, system, kubectl):
    leader, standby = pair
    for _ in range(3):
        killed = times.now()
        leader.kill()
        kubectl.apply(user(name := unique("meanwhile")))
        kubectl.wait_ready("zuser", name)
        print(f"took over {seconds_from(killed, system):.1f} s after kill -9")
        assert Timing().term < seconds_from(killed, system) < 20
        leader.start()
        leader, standby = standby, leader


def test_a_leader_frozen_past_its_lease_starts_no_write_when_it_wakes(
    sandbox, pair, system, kubectl
):
    leader, standby = pair
    frozen, since = leader.pid, times.now()
    os.kill(frozen, signal.SIGSTOP)
    try:
        eventually(lambda: leads(standby))
        assert Timing().term < seconds_from(since, system) < 20
        # With its successor gone, any write from here on is the old leader's. It has work waiting.
        standby.stop()
        kubectl.apply(*(user(f"waiting-{number}") for number in range(10)))
        recording = sandbox.record()
    finally:
        os.kill(frozen, signal.SIGCONT)
    eventually(lambda: leader.exit_code is not None)
    exit_code = leader.exit_code
    leader.kill()
    assert exit_code == 1
    assert recording.writes() == []
    assert log_records(leader, event="lost the Lease")

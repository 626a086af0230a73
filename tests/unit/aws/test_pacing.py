"""The token bucket for calls to AWS, on a clock that only the test moves."""

import threading
from types import SimpleNamespace

import pytest

from controller.families.aws.services import pacing
from controller.families.aws.services.pacing import Pacer, Urgency, urgency
from tests.support.waiting import eventually

RATE = 64


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))
    yield clock
    clock.now += 1


def line_up(pacer, *callers):
    """Each waits in a thread of its own, and is added to the result when it is let through."""
    passed = []

    def call(name, how_urgent):
        urgency.set(how_urgent)
        pacer.wait()
        passed.append(name)

    for waiting, caller in enumerate(callers, 1):
        threading.Thread(target=call, args=caller, daemon=True).start()
        eventually(lambda waiting=waiting: len(pacer) == waiting)
    return passed


def test_after_a_rest_only_one_seconds_calls_go_at_once(clock):
    pacer = Pacer(RATE)
    clock.now += 3600
    for _ in range(RATE):
        pacer.wait()
    passed = line_up(pacer, ("late", Urgency.MAY_REVOKE))
    clock.now += 1 / RATE
    eventually(lambda: passed == ["late"])


def test_a_revocation_overtakes_grants_and_those_overtake_the_sweep(clock):
    pacer = Pacer(RATE)
    for _ in range(RATE):
        pacer.wait()
    passed = line_up(
        pacer,
        ("first look", Urgency.DRIFT_CHECK),
        ("second look", Urgency.DRIFT_CHECK),
        ("grant", Urgency.GRANT),
        ("revocation", Urgency.MAY_REVOKE),
    )
    for number in range(1, 5):
        clock.now += 1 / RATE
        eventually(lambda number=number: len(passed) == number)
    assert passed == ["revocation", "grant", "first look", "second look"]

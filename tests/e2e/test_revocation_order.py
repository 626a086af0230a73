"""The order of the controller's writes under load. A proxy holds writes, so no clock is needed."""

import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import pytest

from common.families.people.models import ZGROUP, ZUSER
from common.kube import kinds
from common.settings import Switch
from common.times import format_time, now
from controller.runtime.ledger import Ledger
from controller.runtime.slot import LONG_RECONCILE
from tests.support.mortal import MortalController
from tests.support.proxy import Proxy
from tests.support.reconciles import clock_ahead
from tests.support.scenarios.parts import running
from tests.support.waiting import TIMEOUT, eventually
from tests.support.zelda import held, zgroup, zuser

VIEW, EDIT = {"name": "view"}, {"name": "edit"}
MANY = [{"name": f"role-{number}"} for number in range(LONG_RECONCILE + 10)]


@pytest.fixture(scope="module", autouse=True)
def _no_other_controller(sandbox):
    with sandbox.stopped(sandbox.controller):
        yield


class Rig:
    """A controller with one worker, whose creates are listed and can be held."""

    def __init__(self, proxy, controller, namespace):
        self.namespaces = {namespace}
        self.controller, self._created = controller, []
        self._holds_at, self._is_holding = None, threading.Event()
        self._let_go = threading.Event()
        proxy.fault = self._on_request

    def created(self, plural):
        """The namespace of each, in order."""
        return [namespace for each, namespace in self._created if each == plural]

    @contextmanager
    def holding(self, plural, nth, after):
        """For the block, the nth create from now of that kind is under way."""
        eventually(self.controller.is_idle)
        self._created.clear()
        self._holds_at = plural, nth
        try:
            after()
            assert self._is_holding.wait(TIMEOUT)
            yield
        finally:
            self._let_go.set()
        eventually(self.controller.is_idle)

    @contextmanager
    def noticing(self, kind):
        """The block ends once the controller has heard of the change that is made in it."""
        heard = threading.Event()
        self.controller.manager.cluster.cache.store(kind).subscribe(lambda *_: heard.set())
        yield
        assert heard.wait(TIMEOUT)

    def _on_request(self, method, path):
        *_, namespace, plural = path.split("/")
        if method == "POST" and namespace in self.namespaces:
            self._created.append((plural, namespace))
            if (plural, len(self.created(plural))) == self._holds_at:
                self._is_holding.set()
                self._let_go.wait(TIMEOUT)


@pytest.fixture
def rig(sandbox, namespace, tmp_path):
    with (
        Proxy(sandbox.controller.env["KUBECONFIG"], tmp_path) as proxy,
        MortalController(proxy.kubeconfig, running(Switch.ZUSER)) as controller,
    ):
        yield Rig(proxy, controller, namespace)


@pytest.mark.parametrize("change", ["suspended", "expired", "group deleted", "relabelled"])
def test_only_the_write_in_flight_follows_the_end_of_a_grant(rig, kubectl, namespace, change):
    kubectl("label", "namespace", namespace, f"{namespace}=")
    roles = [role | {"namespaceSelector": {"matchLabels": {namespace: ""}}} for role in MANY[:10]]
    kubectl.apply(zgroup(roles=roles))
    user = zuser(group="developers", expiresAt=format_time(now() + timedelta(hours=1)))
    with ExitStack() as later, rig.holding("rolebindings", 3, lambda: kubectl.apply(user)):
        if change == "suspended":
            with rig.noticing(ZUSER):
                kubectl.patch("zuser", "ci", {"spec": {"suspended": True}})
        elif change == "group deleted":
            with rig.noticing(ZGROUP):
                kubectl.delete("zgroup", "developers")
        elif change == "relabelled":
            with rig.noticing(kinds.NAMESPACE):
                kubectl("label", "namespace", namespace, f"{namespace}-")
        else:
            later.enter_context(clock_ahead(2 * 3600))
    assert len(rig.created("rolebindings")) == 3
    assert held(kubectl) == set()


def test_every_revocation_overtakes_a_grant_that_is_stuck(rig, kubectl, namespace):
    labelled = kubectl.new_namespace(labels={namespace: ""})
    kubectl.create(
        zgroup(roles=[EDIT]),
        zuser("role", roles=[VIEW, EDIT]),
        zuser("swap", roles=[EDIT]),
        zuser("subject", roles=[VIEW], username=f"{namespace}@example.com", serviceAccount=True),
        zuser("group", group="developers"),
        zuser("label", roles=[EDIT | {"namespaceSelector": {"matchLabels": {namespace: ""}}}]),
    )
    kubectl("wait", "zusers", "--all", "--for=condition=Ready")
    flood = [zuser(f"new-{number}", roles=[VIEW]) for number in range(5)]
    with rig.holding("rolebindings", 1, lambda: kubectl.create(*flood)):
        kubectl.patch("zuser", "role", {"spec": {"roles": [VIEW]}})
        kubectl.patch("zuser", "swap", {"spec": {"roles": [VIEW]}})
        kubectl.patch("zuser", "subject", {"spec": {"username": None}})
        kubectl.delete("zgroup", "developers")
        kubectl("label", "namespace", labelled, f"{namespace}-")
        eventually(lambda: not any(held(kubectl, user) for user in ("swap", "group", "label")))
        eventually(lambda: held(kubectl, "role") == {("view", namespace)})
        eventually(lambda: not kubectl.as_user(f"{namespace}@example.com").can_i("list", "pods"))
        assert len(rig.created("rolebindings")) == 1
    assert held(kubectl, "swap") == held(kubectl, "new-4") == {("view", namespace)}


def test_users_that_are_taken_for_revocations_do_not_make_way_for_each_other_for_ever(
    rig, kubectl, namespace, monkeypatch
):
    monkeypatch.setattr(Ledger, "holds_too_much", lambda *_: True)
    users = [zuser(f"new-{number}", roles=[VIEW]) for number in range(20)]
    with rig.holding("serviceaccounts", 1, lambda: kubectl.create(*users)):
        pass
    assert len(rig.created("rolebindings")) == len(users)


def test_a_long_reconcile_makes_way_for_another_namespace(rig, kubectl, namespace):
    other = kubectl.within(kubectl.new_namespace())
    rig.namespaces.add(other.namespace)
    with (
        rig.holding("rolebindings", 1, lambda: kubectl.apply(zuser(roles=MANY))),
        rig.noticing(ZUSER),
    ):
        other.apply(zuser(roles=[VIEW]))
    assert rig.created("rolebindings").index(other.namespace) < LONG_RECONCILE
    assert len(held(kubectl)) == len(MANY)
    kubectl.wait_reason("zuser", "ci", "RoleNotFound")


def test_a_reconcile_has_one_event_and_does_not_wait_for_it(rig, kubectl):
    with rig.holding("events", 1, lambda: kubectl.apply(zuser(roles=[VIEW, EDIT]))):
        kubectl.apply(zuser("next", roles=[VIEW]))
        kubectl.wait_ready("zuser", "next")
    [event] = kubectl.events("zuser", "ci")
    assert event["reason"] == "Granted"
    assert all(word in event["message"] for word in ('"view"', '"edit"', "TokenIssued"))


def test_a_new_user_with_a_role_and_a_token_costs_seven_writes(rig, sandbox, kubectl, namespace):
    recording = sandbox.record()
    kubectl.apply(zuser(roles=[VIEW]))
    eventually(lambda: recording.writes(namespace=namespace, resource="events"))
    eventually(rig.controller.is_idle)
    eventually(lambda: len(recording.writes(namespace=namespace)) == 7)

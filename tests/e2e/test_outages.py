"""The real processes, when the API server goes away or they are told to stop."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest

from common.kube import kinds
from common.settings import Switch
from controller.runtime import loop
from tests.support.kubectl import assert_warned
from tests.support.mortal import MortalController
from tests.support.observe import log_records
from tests.support.probes import liveness, readiness
from tests.support.proxy import Proxy
from tests.support.scenarios.parts import running
from tests.support.soak import long_form
from tests.support.waiting import eventually
from tests.support.zelda import zgroup, zuser


def user(role):
    return zuser(roles=[{"name": role}])


@pytest.fixture
def held_write(sandbox, namespace, tmp_path):
    """A proxy for the controller that holds the write of a binding until it is let go."""
    arrived, let_go = threading.Event(), threading.Event()

    def hold(method, path):
        if method == "POST" and path.endswith(f"{namespace}/rolebindings"):
            arrived.set()
            let_go.wait(120)

    with Proxy(sandbox.controller.env["KUBECONFIG"], tmp_path) as proxy:
        proxy.fault = hold
        yield proxy, arrived, let_go
        let_go.set()


@long_form
def test_a_restart_of_the_api_server_is_survived(sandbox, kubectl):
    kubectl.apply(user("edit"))
    kubectl.wait_ready("zuser", "ci")
    webhook_pid, started = sandbox.webhook.pid, time.monotonic()
    with sandbox.stopped(sandbox.apiserver):
        assert (liveness(sandbox.webhook), readiness(sandbox.webhook)) == ("ok", "ok")
        assert liveness(sandbox.controller) == "ok"
    back = time.monotonic()
    eventually(lambda: kubectl.apply(user("view")))
    kubectl.wait_ready("zuser", "ci")
    print(f"down for {back - started:.1f} s; demoted {time.monotonic() - back:.1f} s later")
    assert [each["roleRef"]["name"] for each in kubectl.items("rolebindings")] == ["view"]
    assert sandbox.webhook.pid == webhook_pid
    # The webhook's caches are live again, too.
    kubectl.apply(zgroup("later"))
    member = zuser("member", group="latter")
    eventually(lambda: assert_warned(kubectl.would_apply(member), 'did you mean "later"'))


def test_a_terminated_controller_finishes_its_reconcile_before_it_hands_over(
    sandbox, kubectl, held_write
):
    proxy, arrived, let_go = held_write
    env = {"KUBECONFIG": str(proxy.kubeconfig)}
    with sandbox.reconfigured(sandbox.controller, env=env) as controller:
        kubectl.apply(user("view"))
        eventually(arrived.is_set)
        releases = len(log_records(controller, event="released the Lease"))
        os.kill(controller.pid, signal.SIGTERM)
        recording = sandbox.record()
        eventually(lambda: recording.requests(resource="leases", verb="update"))
        assert len(log_records(controller, event="released the Lease")) == releases
        let_go.set()
        controller.stop()
        assert controller.exit_code == 0
        assert len(log_records(controller, event="released the Lease")) == releases + 1
        kubectl.wait_ready("zuser", "ci")


def test_liveness_fails_while_every_worker_is_stuck(sandbox, kubectl, held_write, monkeypatch):
    proxy, arrived, let_go = held_write
    monkeypatch.setattr(loop, "_WEDGED_AFTER", 0.5)
    with (
        sandbox.stopped(sandbox.controller),
        MortalController(proxy.kubeconfig, running(Switch.ZUSER)) as controller,
    ):
        kubectl.apply(user("view"))
        eventually(arrived.is_set)
        eventually(lambda: controller.manager.liveness_problem() == "every worker is stuck: zuser")
        let_go.set()
        eventually(lambda: controller.manager.liveness_problem() is None)


def test_the_webhook_is_not_ready_before_its_caches(sandbox, tmp_path):
    with Proxy(Path(sandbox.webhook.env["KUBECONFIG"]), tmp_path) as proxy:
        proxy.fault = lambda method, path: 500 if "/clusterroles" in path else None
        env = {"KUBECONFIG": str(proxy.kubeconfig)}
        with sandbox.replica("webhook", env=env, wait=False) as webhook:
            missing = f"not listed yet: {kinds.CLUSTER_ROLE.resource}"
            eventually(lambda: readiness(webhook) == missing)
            assert liveness(webhook) == "ok"
            proxy.heal()
            eventually(lambda: readiness(webhook) == "ok")

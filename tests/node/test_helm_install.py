"""The chart with its defaults, in real Pods."""

import json
import os
from contextlib import suppress
from pathlib import Path

import jwt
import psutil
import pytest

from common import install
from devtools.sandbox.crds import MANIFESTS
from devtools.sandbox.node.configs import NAME as NODE
from tests.support import node
from tests.support.irsa import Iam
from tests.support.kubectl import assert_refused
from tests.support.node import PARTS, SLOW, busybox, is_ready, ours, pods, restarts
from tests.support.sts import sts_would_accept
from tests.support.waiting import eventually
from tests.support.writes import writes
from tests.support.zelda import held, zuser

VIEW = [{"name": "view"}]


@pytest.fixture(scope="module")
def sandbox(checkout, new_module_sandbox, empty):
    cluster = new_module_sandbox(**empty)
    node.prepare(cluster, checkout)
    node.helm_install(cluster, checkout)
    return cluster


def names(found):
    return {each["metadata"]["name"] for each in found}


def granted(kubectl, name):
    """The kubectl of a new ZUser, once its token works."""
    kubectl.apply(zuser(name, roles=VIEW))
    kubectl.wait_ready("zuser", name)
    holder = node.with_token_of(kubectl, name)
    eventually(lambda: holder("get", "pods"))
    return holder


def test_it_grants_and_refuses(sandbox, kubectl):
    granted(kubectl, "ci")
    kubectl.refuses(zuser(username="system:admin"), "spec.username")
    node.assert_healthy(sandbox)
    assert [restarts(pod) for part in PARTS for pod in pods(sandbox, part)] == [0] * 4


@pytest.mark.parametrize("part", PARTS)
def test_the_pods_run_under_the_restricted_profile(sandbox, part):
    lax = busybox(f"{install.NAMESPACE}/lax", "default")
    assert_refused(sandbox.kubectl.create(lax, check=False), 'PodSecurity "restricted')
    inside = ("exec", f"deployment/{part}", "--")
    status = ours(sandbox)(*inside, "cat", "/proc/1/status").stdout
    for line in ("Uid:\t65532", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"):
        assert line in status
    assert "Read-only" in ours(sandbox)(*inside, "touch", "/var/tmp/mine", check=False).stderr


def test_a_zuser_stored_while_the_hooks_are_away_gains_nothing(sandbox, checkout):
    sandbox.kubectl.apply(MANIFESTS / "examples/tenant.yaml")
    admin = sandbox.kubectl.within("payments")
    tenant = sandbox.person("mallory", "payments-team").within("payments")
    everything = {"username": "mallory", "clusterRoles": ["cluster-admin"]}
    grab = zuser("grab", **everything)
    eventually(lambda: tenant.dry_run(zuser("modest", roles=VIEW)))
    tenant.refuses(grab, "cluster-admin")

    hooks = "mutatingwebhookconfiguration,validatingwebhookconfiguration"
    admin.delete(hooks, install.WEBHOOK_CONFIGURATION)
    eventually(lambda: tenant.create(grab))
    node.helm_upgrade(sandbox, checkout)
    again = zuser("again", **everything)
    eventually(lambda: assert_refused(tenant.would_apply(again), "cluster-admin"))

    # What the tenant may grant is granted again, so the controller has seen the hooks return.
    tenant.apply(zuser("modest", roles=VIEW))
    admin.wait_ready("zuser", "modest")
    admin.wait_condition("zuser", "grab", "Sealed", "False")
    assert held(admin, "grab") == set()
    assert not tenant.can_i("get", "secrets", "--namespace=kube-system")
    assert "grab" in sandbox.grantkeeper("seal").stdout
    admin.delete("zuser", "grab")


def test_the_token_in_a_pod_of_an_irsa_verifies_against_the_published_keys(sandbox):
    sandbox.kubectl.apply(MANIFESTS / "examples/irsa.yaml")
    kubectl, iam = sandbox.kubectl.within("reports"), Iam(sandbox.aws("iam"))
    kubectl.wait_ready("irsa", "exporter")
    show = ("sh", "-c", 'echo "$AWS_ROLE_ARN" "$(cat "$AWS_WEB_IDENTITY_TOKEN_FILE")"')
    job = busybox("reports/job", "exporter", *show)
    eventually(lambda: "AWS_ROLE_ARN" in json.dumps(kubectl.dry_run(job)))
    kubectl.create(job)
    arn, token = eventually(lambda: kubectl("logs", "job").stdout.split())
    assert arn == iam.role("reports-exporter")["Arn"]
    assert sts_would_accept(sandbox, iam, token, "reports-exporter")
    claims = jwt.decode(token, options={"verify_signature": False})
    assert claims["kubernetes.io"]["pod"]["uid"] == kubectl.get("pod", "job")["metadata"]["uid"]


def test_a_rolling_restart_fails_no_review(sandbox, checkout, kubectl):
    old = names(ours(sandbox).items("pods"))
    with writes(sandbox, kubectl.namespace, dry_run=True) as stream:
        ours(sandbox)("rollout", "restart", "deployment", *PARTS)
        eventually(lambda: not old & names(ours(sandbox).items("pods")), SLOW)
        node.wait_until_serving(sandbox, checkout)
    print(f"Reviews: {stream}")
    assert stream.failures == []
    granted(kubectl, "afterwards")


def test_the_budget_keeps_one_replica_of_each(sandbox, checkout, kubectl):
    def evict(name):
        body = json.dumps(
            {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        )
        path = f"/api/v1/namespaces/{install.NAMESPACE}/pods/{name}/eviction"
        return sandbox.kubectl("create", f"--raw={path}", "-f-", stdin=body, check=False)

    # As in a drain, no replacement can start.
    sandbox.kubectl("cordon", NODE)
    try:
        for part in PARTS:
            first, second = names(pods(sandbox, part))
            eventually(lambda: evict(first).ok)  # noqa: B023
            assert_refused(evict(second), "disruption budget")
            ours(sandbox).wait_gone("pod", first)
        granted(kubectl, "meanwhile")
    finally:
        sandbox.kubectl("uncordon", NODE)
    node.wait_until_serving(sandbox, checkout)


def processes_of(pod):
    container = pod["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
    for each in psutil.Process(os.getpid()).children(recursive=True):
        with suppress(OSError):
            if container in Path(f"/proc/{each.pid}/cgroup").read_text():
                yield each


def test_the_probes_take_a_hung_webhook_out_and_restart_it(sandbox, checkout):
    hung = pods(sandbox, install.WEBHOOK)[0]
    name, kubectl = hung["metadata"]["name"], ours(sandbox)

    def served_by():
        [found] = kubectl.items("endpointslices")
        return {e["targetRef"]["name"] for e in found["endpoints"] if e["conditions"]["ready"]}

    eventually(lambda: name in served_by())
    frozen = list(processes_of(hung))
    for each in frozen:
        each.suspend()
    eventually(lambda: served_by() == names(pods(sandbox, install.WEBHOOK)) - {name})
    eventually(lambda: "failed liveness probe" in str(kubectl.events("pod", name)), SLOW)
    # The kubelet would wait 30 s more before it did the same.
    for each in frozen:
        with suppress(psutil.NoSuchProcess):
            each.kill()
    eventually(lambda: restarts(kubectl.get("pod", name)) == restarts(hung) + 1)
    node.wait_until_serving(sandbox, checkout)


def test_a_cold_start_of_the_node_and_the_control_plane(sandbox, checkout, kubectl):
    holder, plane = granted(kubectl, "before"), sandbox.control_plane
    before = {e["metadata"]["name"]: restarts(e) for e in ours(sandbox).items("pods")}
    bindings = kubectl.items("rolebindings")
    servers = (plane.etcd, plane.apiserver, plane.controller_manager, sandbox.scheduler)
    sandbox.node.halt()
    for server in reversed(servers):
        # The sandbox's etcd does not sync, so only it is given time to stop.
        server.stop(grace=30 if server is plane.etcd else 0)
    for server in servers:
        server.start()
    sandbox.node.boot()

    def is_back(name):
        pod = ours(sandbox).get("pod", name)
        return restarts(pod) > before[name] and is_ready(pod)

    eventually(lambda: all(map(is_back, before)), SLOW)
    node.wait_until_serving(sandbox, checkout)
    granted(kubectl, "after")
    holder("get", "pods")
    assert all(each in kubectl.items("rolebindings") for each in bindings)
    node.assert_healthy(sandbox)


def test_access_that_is_kept_outlasts_the_uninstall(sandbox, kubectl):
    """The last test here, as it leaves nothing installed."""
    holder = granted(kubectl, "ci")
    result = sandbox.grantkeeper("uninstall", "--keep-access", "--yes")
    assert result.ok, result.stderr
    node.helm(sandbox, "uninstall")
    eventually(lambda: ours(sandbox).items("pods") == [])
    kubectl.delete("zuser", "ci")
    holder("get", "pods")

"""The webhook's own certificates, and that no request fails while they or the replicas change."""

import base64
import http.client
import json
import os
import signal
import ssl
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from statistics import median

import pytest

from certs import issue, objects, rotation
from certs.keeper import Keeper
from common import install, times
from common.families.people.models import ZUSER
from common.kube import kinds
from common.kube.connect import connect
from common.kube.errors import ApiError
from common.kube.objects import new_object, version_of
from devtools.sandbox.ports import LOOPBACK
from tests.support import audit
from tests.support.balancer import Balancer
from tests.support.observe import metric
from tests.support.probes import readiness
from tests.support.proxy import Proxy
from tests.support.reviews import review
from tests.support.soak import long_form
from tests.support.traffic import Traffic, handshake, published_bundle
from tests.support.waiting import eventually
from tests.support.zelda import zuser

HOST = issue.service_host(install.NAMESPACE)
DAY = timedelta(days=1)
POLICY = rotation.Policy(HOST, DAY, DAY)
SECRET = (kinds.SECRET, install.NAMESPACE, install.CERTIFICATE_SECRET)


@pytest.fixture(scope="module")
def sandbox(new_module_sandbox):
    return new_module_sandbox(start_moto=False, start_controller=False)


@pytest.fixture(scope="module")
def admin(sandbox):
    return connect(sandbox.kubeconfig).client


@pytest.fixture
def webhook_kubeconfig(sandbox):
    return Path(sandbox.webhook.env["KUBECONFIG"])


def stored(admin):
    return objects.read_secret(admin.get(*SECRET))


def overwrite_secret(admin, data):
    admin.patch(kinds.SECRET, admin.get(*SECRET), {"data": data})


def set_bundles(admin, bundle):
    for kind in objects.CONFIGURATIONS:
        seen = admin.get(kind, "", install.WEBHOOK_CONFIGURATION)
        admin.patch(kind, seen, {"webhooks": objects.hooks_trusting(seen, bundle)})


def all_bundles(admin):
    found = (admin.get(kind, "", install.WEBHOOK_CONFIGURATION) for kind in objects.CONFIGURATIONS)
    return {tuple(bundle) for each in found for bundle in objects.bundles_of(each)}


def is_admitted(admin):
    user = new_object(ZUSER, "default", "probe")
    try:
        return bool(admin.request("POST", f"{ZUSER.path('default')}?dryRun=All", user))
    except ApiError:
        return False


def test_the_secret_the_bundles_the_handshake_and_the_metrics_agree(sandbox, admin):
    state = stored(admin)
    assert all_bundles(admin) == {(state.authority.certificate,)}
    assert handshake(sandbox.webhook.port, published_bundle(admin)) == state.serving.certificate
    for label, pair in (("ca", state.authority), ("serving", state.serving)):
        name = "grantkeeper_certificate_expiry_timestamp_seconds"
        exported = metric(sandbox.webhook, name, certificate=label)
        assert exported == pair.certificate.not_valid_after_utc.timestamp()
    assert "PRIVATE KEY" not in sandbox.webhook.log()


def test_a_bundle_that_a_reapply_drops_is_filled_in_again(sandbox, admin):
    before, secret = all_bundles(admin), admin.get(*SECRET)
    for kind in objects.CONFIGURATIONS:
        drop = [{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]
        sandbox.kubectl.patch(kind.resource, install.WEBHOOK_CONFIGURATION, drop)
    eventually(lambda: all_bundles(admin) == before and is_admitted(admin))
    assert version_of(admin.get(*SECRET)) == version_of(secret)


@long_form
def test_the_webhook_is_ready_without_its_configurations(sandbox):
    with sandbox.without_admission():
        sandbox.webhook.restart()
        assert readiness(sandbox.webhook) == "ok"


@long_form
def test_an_expired_secret_is_replaced(sandbox, admin):
    expired = rotation.plan(rotation.Stored(), POLICY, times.now() - 2 * DAY)
    with sandbox.stopped(sandbox.webhook):
        overwrite_secret(admin, objects.secret_data(expired))
        set_bundles(admin, expired.bundle)
    eventually(lambda: is_admitted(admin))
    assert all_bundles(admin) == {(stored(admin).authority.certificate,)}


def test_replicas_that_race_end_with_one_ca(sandbox, admin, webhook_kubeconfig, soak):
    client = connect(webhook_kubeconfig).client
    with sandbox.stopped(sandbox.webhook):
        for _ in range(20 if soak else 2):
            admin.delete(kinds.SECRET, admin.get(*SECRET))
            set_bundles(admin, b"")
            keepers = [Keeper(client, install.NAMESPACE, POLICY, lambda: None) for _ in range(5)]
            with ExitStack() as stack:
                for keeper in keepers:
                    keeper.start()
                    stack.callback(keeper.stop)
                eventually(lambda keepers=keepers: not any(each.problem() for each in keepers))
            authority = stored(admin).authority.certificate
            assert {keeper.current().authority for keeper in keepers} == {authority}
            assert all_bundles(admin) == {(authority,)}


@long_form
def test_a_replica_that_cannot_publish_is_not_ready_and_says_why(
    sandbox, admin, webhook_kubeconfig, tmp_path
):
    with sandbox.stopped(sandbox.webhook), Proxy(webhook_kubeconfig, tmp_path) as proxy:
        set_bundles(admin, b"")
        proxy.fault = lambda method, path: 403 if method == "PATCH" else None
        keeper = Keeper(connect(proxy.kubeconfig).client, install.NAMESPACE, POLICY, lambda: None)
        assert keeper.problem() == "no serving certificate yet"
        keeper.start()
        try:
            why = "caBundle does not trust the serving certificate yet: injected"
            eventually(lambda: keeper.problem() == why)
            proxy.heal()
            eventually(lambda: keeper.problem() is None)
        finally:
            keeper.stop()


@long_form
def test_the_api_server_follows_a_bundle_to_certificates_from_outside(sandbox, admin, tmp_path):
    outside = rotation.plan(rotation.Stored(), POLICY, times.now())
    for name, value in objects.secret_data(outside).items():
        (tmp_path / name).write_bytes(base64.b64decode(value))
    own, delays = published_bundle(admin), []
    with sandbox.reconfigured(sandbox.webhook, f"--cert-dir={tmp_path}"):
        recording = sandbox.record()
        for _ in range(30):
            set_bundles(admin, own)
            eventually(lambda: not is_admitted(admin))
            set_bundles(admin, outside.bundle)
            published = time.monotonic()
            assert any(is_admitted(admin) for _ in range(1000))
            delays.append(time.monotonic() - published)
        assert not recording.writes(user=audit.WEBHOOK)
    print(f"a new caBundle is in use after {median(delays):.3f} s, at most {max(delays):.3f} s")


def test_a_review_under_way_is_answered_after_sigterm(sandbox, admin):
    body = json.dumps(review(zuser(), uid="under-way")).encode()
    context = ssl.create_default_context(cadata=published_bundle(admin).decode())
    with sandbox.replica("webhook", "--shutdown-delay=2s") as webhook:
        connection = http.client.HTTPSConnection(LOOPBACK, webhook.port, context=context)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        connection.request("POST", "/mutate", body[:10], headers)
        os.kill(webhook.pid, signal.SIGTERM)
        eventually(lambda: readiness(webhook) == "shutting down")

        def refuses_connections():
            try:
                return not handshake(webhook.port, published_bundle(admin))
            except OSError:  # Refused, or closed in the middle of the handshake.
                return True

        eventually(refuses_connections)
        connection.send(body[10:])
        assert json.load(connection.getresponse())["response"]["uid"] == "under-way"
        connection.close()
        eventually(lambda: webhook.exit_code is not None)
        assert webhook.exit_code == 0


@pytest.fixture(scope="module")
def service(sandbox, admin):
    """Two replicas behind a balancer, with lifetimes so short that both kinds of rotation run.

    They stay until the sandbox ends, so the tests that use them come last.
    """
    flags = ("--certificate-lifetime=9s", "--ca-lifetime=24s", "--shutdown-delay=2s")
    sandbox.webhook.stop()
    admin.delete(kinds.SECRET, admin.get(*SECRET))
    replicas = [sandbox.webhook, sandbox.add_replica("webhook")]
    for replica in replicas:
        replica.restart(*flags, wait=False)
    for replica in replicas:
        replica.wait_ready()
    with Balancer(replicas) as balancer:
        sandbox.route_to(balancer)
        yield balancer


@pytest.fixture
def traffic(service, admin, namespace):
    with Traffic(admin, namespace, service.port) as running:
        eventually(lambda: running.applies and running.handshakes)
        yield running
    print(running)


def all_serve_the_stored_certificate(service, admin):
    state, bundle = stored(admin), published_bundle(admin)
    served = {handshake(replica.port, bundle) for replica in service.replicas}
    return state.serving and served == {state.serving.certificate} and not state.retiring


def test_no_request_fails_through_a_rolling_restart(service, traffic, soak):
    for replica in service.replicas * (3 if soak else 1):
        replica.stop()
        assert replica.exit_code == 0
        replica.start()
        before = service.connections[replica.name]
        eventually(
            lambda replica=replica, before=before: service.connections[replica.name] > before
        )
    assert traffic.failures == []


def test_no_request_fails_through_leaf_and_ca_rotation(service, traffic, admin, soak):
    pids = [replica.pid for replica in service.replicas]
    rotations = 5 if soak else 1
    eventually(
        lambda: rotations < len(traffic.authorities) <= len(traffic.certificates) - rotations,
        timeout=90 * rotations,
    )
    eventually(lambda: all_serve_the_stored_certificate(service, admin))
    eventually(lambda: all_bundles(admin) == {(stored(admin).authority.certificate,)})
    assert traffic.failures == []
    assert [replica.pid for replica in service.replicas] == pids


@pytest.mark.parametrize("damage", ["deleted", pytest.param("corrupt", marks=long_form)])
def test_no_request_fails_when_the_secret_is_lost(service, traffic, admin, kubectl, damage):
    lost, system = stored(admin).authority.certificate, kubectl.within(install.NAMESPACE)
    if damage == "deleted":
        system.delete("secret", install.CERTIFICATE_SECRET)
    else:
        junk = dict.fromkeys(("ca.crt", "ca.key", "tls.crt", "tls.key"), "junk")
        system.patch("secret", install.CERTIFICATE_SECRET, {"stringData": junk})
    eventually(lambda: all(bundle and lost not in bundle for bundle in all_bundles(admin)))
    eventually(lambda: all_serve_the_stored_certificate(service, admin))
    assert traffic.failures == []

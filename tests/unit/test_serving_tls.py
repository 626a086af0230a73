"""Certificates from a folder, and client certificates, over real handshakes."""

import ssl
import threading
from contextlib import ExitStack, suppress
from datetime import timedelta
from socketserver import BaseRequestHandler, TCPServer

import pytest
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from certs import issue
from common import install, times
from common.errors import UsageError
from common.settings import WebhookSettings
from devtools.sandbox import pki
from devtools.sandbox.ports import LOOPBACK
from tests.support.traffic import handshake
from tests.support.waiting import eventually
from webhook.server import tls

DAY = timedelta(days=1)
CA = issue.issue_authority(times.now() - 5 * DAY, 100 * DAY)
TRUST = issue.to_pem(CA.certificate)


def write_certificate(folder, age=0 * DAY):
    pair = issue.issue_serving(CA, issue.service_host(install.NAMESPACE), times.now() - age, DAY)
    (folder / "tls.crt").write_bytes(issue.to_pem(pair.certificate))
    (folder / "tls.key").write_bytes(pair.key_pem)
    return pair.certificate


def expiry(certificate):
    name = "grantkeeper_certificate_expiry_timestamp_seconds"
    return REGISTRY.get_sample_value(name, {"certificate": certificate})


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """A function that serves the test's folder, and gives the ServingTLS and its port."""
    monkeypatch.setattr(tls, "_RELOAD_SECONDS", 0.02)

    def start(**flags):
        serving = tls.ServingTLS(None, WebhookSettings(cert_dir=tmp_path, **flags))

        class Handler(BaseRequestHandler):
            def handle(self):
                with (
                    suppress(OSError),
                    serving.context.wrap_socket(self.request, server_side=True) as connection,
                ):
                    connection.recv(4096)
                    connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")

        server = stack.enter_context(TCPServer((LOOPBACK, 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(server.shutdown)
        serving.start()
        stack.callback(serving.stop)
        return serving, server.server_address[1]

    with ExitStack() as stack:
        yield start


def test_new_files_are_served_without_a_restart(serve, tmp_path):
    first = write_certificate(tmp_path)
    serving, port = serve()
    assert handshake(port, TRUST) == first
    second = write_certificate(tmp_path)
    eventually(lambda: handshake(port, TRUST) == second)
    assert serving.problem() is None


@pytest.mark.parametrize(("name", "content"), [("tls.crt", b"half"), ("tls.key", CA.key_pem)])
def test_damaged_files_leave_the_last_good_certificate_in_service(serve, tmp_path, name, content):
    good = write_certificate(tmp_path)
    _, port = serve()
    with capture_logs() as logs:
        (tmp_path / name).write_bytes(content)
        eventually(lambda: any(name in entry.get("error", "") for entry in logs))
    assert handshake(port, TRUST) == good


def test_an_expired_certificate_is_not_ready(serve, tmp_path):
    write_certificate(tmp_path, age=2 * DAY)
    assert "expired at" in serve()[0].problem()


def test_the_expiry_of_the_ca_is_exported_only_when_it_is_known(serve, tmp_path):
    certificate = write_certificate(tmp_path)
    serve()
    assert (expiry("serving"), expiry("ca")) == (certificate.not_valid_after_utc.timestamp(), None)
    (tmp_path / "ca.crt").write_bytes(TRUST)
    eventually(lambda: expiry("ca") == CA.certificate.not_valid_after_utc.timestamp())


def test_only_clients_of_the_current_client_ca_get_through(serve, tmp_path):
    def authority_and_client(name):
        (tmp_path / name).mkdir()
        authority = pki.Authority(tmp_path / name)
        pair = authority.issue("apiserver")
        return authority.certificate.read_bytes(), (pair.certificate, pair.key)

    def gets_through(client):
        with suppress(ssl.SSLError, ConnectionError):
            return bool(handshake(port, TRUST, client))
        return False

    (old_ca, old), (new_ca, new) = authority_and_client("old"), authority_and_client("new")
    write_certificate(tmp_path)
    (tmp_path / "clients.crt").write_bytes(old_ca)
    _, port = serve(client_ca_file=tmp_path / "clients.crt")
    assert [gets_through(each) for each in (old, new, None)] == [True, False, False]
    (tmp_path / "clients.crt").write_bytes(new_ca)
    eventually(lambda: [gets_through(each) for each in (old, new, None)] == [False, True, False])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tls.crt", None, "cannot read .*tls.crt .*--cert-dir"),
        ("tls.crt", b"junk", "holds no PEM certificate; check --cert-dir"),
        ("tls.key", b"junk", "not the unencrypted PEM key"),
        ("clients.crt", None, "cannot read .*--client-ca-file"),
        ("clients.crt", b"", "holds no PEM certificate; check --client-ca-file"),
    ],
)
def test_unusable_files_are_explained_at_start(serve, tmp_path, name, content, message):
    write_certificate(tmp_path)
    (tmp_path / "clients.crt").write_bytes(TRUST)
    (tmp_path / name).unlink()
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=message):
        serve(client_ca_file=tmp_path / "clients.crt")


def test_a_lifetime_too_short_to_renew_in_is_refused():
    with pytest.raises(UsageError, match="use at least 6s"):
        tls.ServingTLS(None, WebhookSettings(ca_lifetime=timedelta(seconds=2)))

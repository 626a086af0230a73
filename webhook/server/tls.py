"""The TLS context of the webhook, whose certificate changes without a restart."""

import os
import ssl
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import structlog
from prometheus_client import Gauge

from certs import issue
from certs.files import Folder, read_file
from certs.keeper import Keeper
from certs.rotation import Policy
from certs.source import Identity, IdentitySource
from common import times
from common.errors import GrantkeeperError, UsageError
from common.kube.client import Client
from common.settings import WebhookSettings

_RELOAD_SECONDS = 1.0
# Certificates count in whole seconds, and renewal must fit into the last third.
_SHORTEST_LIFETIME = timedelta(seconds=6)

_EXPIRY = Gauge(
    "grantkeeper_certificate_expiry_timestamp_seconds",
    "When the certificate being served, and the CA that signed it, expire.",
    ["certificate"],
)
_log = structlog.get_logger()


class ServingTLS:
    def __init__(self, client: Client, settings: WebhookSettings) -> None:
        """Raises UsageError if a flag names files that cannot be served."""
        self._client_ca_file = settings.client_ca_file
        self._source = self._source_for(client, settings)
        self._stopped = threading.Event()
        self._lock = threading.Lock()
        self._identity: Identity | None = None
        self._client_ca = self._read_client_ca()
        self._active: ssl.SSLContext | None = None
        # The server keeps one context for life, and changing a live one races with handshakes.
        # So this one only hands each connection over to the latest, which never changes.
        self.context = _new_context(self._client_ca)
        self.context.sni_callback = self._hand_over
        self._load()

    def start(self) -> None:
        """Call after the fork, since threads do not survive it."""
        self._source.start()
        threading.Thread(target=self._run, name="tls-reload", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._source.stop()

    def problem(self) -> str | None:
        """Why the API server could not complete a handshake, for a readiness probe."""
        identity = self._identity
        if problem := self._source.problem():
            return problem
        if identity is None:
            return "no serving certificate yet"
        certificate = identity.certificate
        if not issue.is_current(certificate, times.now()):
            start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
            if times.now() < start:
                return f"the serving certificate is not valid before {times.format_time(start)}"
            return f"the serving certificate expired at {times.format_time(end)}"
        return None

    def _source_for(self, client: Client, settings: WebhookSettings) -> IdentitySource:
        if settings.cert_dir:
            return Folder(settings.cert_dir)
        if min(settings.certificate_lifetime, settings.ca_lifetime) < _SHORTEST_LIFETIME:
            raise UsageError(
                "--certificate-lifetime and --ca-lifetime leave no time to renew; "
                f"use at least {times.format_duration(_SHORTEST_LIFETIME)}"
            )
        host = issue.service_host(settings.namespace)
        policy = Policy(host, settings.certificate_lifetime, settings.ca_lifetime)
        return Keeper(client, settings.namespace, policy, on_change=self._load)

    def _hand_over(
        self, connection: ssl.SSLObject | ssl.SSLSocket, _name: str | None, _context: object
    ) -> int | None:
        """OpenSSL calls this in every handshake, whether or not the client names a server."""
        if self._active is None:
            return ssl.ALERT_DESCRIPTION_HANDSHAKE_FAILURE
        connection.context = self._active
        return None

    def _run(self) -> None:
        reported = None
        while not self._stopped.wait(_RELOAD_SECONDS):
            try:
                self._load()
                reported = None
            except (GrantkeeperError, OSError) as error:
                if str(error) != reported:
                    _log.warning("keeping the last good certificate", error=str(error))
                reported = str(error)

    def _load(self) -> None:
        with self._lock:
            identity, client_ca = self._source.current(), self._read_client_ca()
            if identity is None or (identity, client_ca) == (self._identity, self._client_ca):
                return
            context = _new_context(client_ca)
            _install(context, identity)
            self._active, self._identity, self._client_ca = context, identity, client_ca
            _report(identity)

    def _read_client_ca(self) -> str | None:
        if self._client_ca_file is None:
            return None
        authorities = issue.from_pem(read_file(self._client_ca_file, "--client-ca-file"))
        if not authorities:
            raise UsageError(
                f"{self._client_ca_file} holds no PEM certificate; check --client-ca-file"
            )
        return issue.to_pem(*authorities).decode()


def _new_context(client_ca: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    # A resumed session would skip the certificates, and so outlive a rotation.
    context.options |= ssl.OP_NO_TICKET
    context.num_tickets = 0
    if client_ca:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(cadata=client_ca)
    return context


def _install(context: ssl.SSLContext, identity: Identity) -> None:
    with _as_file(issue.to_pem(*identity.chain) + identity.key_pem) as path:
        try:
            # With no password given, OpenSSL would ask the terminal for one.
            context.load_cert_chain(path, password="")
        except ssl.SSLError as error:
            raise UsageError(
                "tls.key is not the unencrypted PEM key of tls.crt; check --cert-dir"
            ) from error


@contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    """The ssl module reads keys only from a path. On Linux, ours never reaches a disk."""
    if sys.platform == "linux" and hasattr(os, "memfd_create"):
        with os.fdopen(os.memfd_create("tls"), "wb", buffering=0) as memory:
            memory.write(content)
            yield f"/proc/self/fd/{memory.fileno()}"
    else:
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(content)
            yield file.name


def _report(identity: Identity) -> None:
    expires = identity.certificate.not_valid_after_utc
    _EXPIRY.labels("serving").set(expires.timestamp())
    if identity.authority:
        _EXPIRY.labels("ca").set(identity.authority.not_valid_after_utc.timestamp())
    else:
        _EXPIRY.remove("ca")
    serial = f"{identity.certificate.serial_number:x}"
    _log.info("serving a new certificate", serial=serial, expires=times.format_time(expires))

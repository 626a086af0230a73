"""Steady, bounded traffic to the webhook, which counts what fails."""

import base64
import socket
import ssl
import threading
import time
from itertools import count

from cryptography import x509

from certs import issue
from common import install
from common.families.people.models import ZUSER
from common.kube import kinds
from common.kube.objects import new_object
from devtools.sandbox.ports import LOOPBACK

_LONGEST_RUN = 900
_PAUSE = 0.02


def handshake(port, authorities, certificate=None):
    """The certificate that is served on a port, verified as the API server would."""
    context = ssl.create_default_context(cadata=authorities.decode())
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    if certificate:
        context.load_cert_chain(*certificate)
    host = issue.service_host(install.NAMESPACE)
    with (
        socket.create_connection((LOOPBACK, port), timeout=30) as plain,
        context.wrap_socket(plain, server_hostname=host) as connection,
    ):
        served = x509.load_der_x509_certificate(connection.getpeercert(binary_form=True))
        # In TLS 1.3 a client only learns that it was refused when it reads.
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: webhook\r\nConnection: close\r\n\r\n")
        if not connection.recv(4096).startswith(b"HTTP/1.1 200"):
            raise ConnectionError("the webhook closed the connection")
    return served


def published_bundle(client):
    configuration = client.get(kinds.VALIDATING_CONFIGURATION, "", install.WEBHOOK_CONFIGURATION)
    return base64.b64decode(configuration["webhooks"][0]["clientConfig"].get("caBundle", ""))


class Traffic:
    """Server-side applies through the API server, and fresh handshakes beside them.

    The API server keeps its connections, so applies alone would hardly meet a new certificate.
    """

    def __init__(self, client, namespace, port, writers=2):
        self._client, self._namespace, self._port = client, namespace, port
        self.applies, self.handshakes, self.failures = [], [], []
        self._stopped = threading.Event()
        steps = [(self._handshake, self.handshakes), *[(self._apply, self.applies)] * writers]
        self._threads = [
            threading.Thread(target=self._repeat, args=[index, *step], daemon=True)
            for index, step in enumerate(steps)
        ]

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_exception):
        self._stopped.set()
        for thread in self._threads:
            thread.join()

    def __str__(self):
        return (
            f"{len(self.applies)} applies and {len(self.handshakes)} handshakes over "
            f"{len(self.certificates)} certificates of {len(self.authorities)} CAs; "
            f"{len(self.failures)} failed"
        )

    @property
    def certificates(self):
        return set(self.handshakes)

    @property
    def authorities(self):
        return {certificate.issuer for certificate in self.certificates}

    def _repeat(self, index, step, results):
        deadline = time.monotonic() + _LONGEST_RUN
        for number in count():
            if self._stopped.wait(_PAUSE) or time.monotonic() > deadline:
                return
            try:
                results.append(step(index, number))
            except Exception as error:
                self.failures.append(f"{step.__name__}: {error!r}")

    def _handshake(self, _index, _number):
        return handshake(self._port, published_bundle(self._client))

    def _apply(self, index, number):
        # Only a user with no spec passes through the mutating hook as well.
        bare = new_object(ZUSER, self._namespace, "bare")
        self._client.request("POST", f"{ZUSER.path(self._namespace)}?dryRun=All", bare)
        name = f"writer-{index}"
        user = new_object(ZUSER, self._namespace, name, spec={"username": f"user-{number}"})
        path = f"{ZUSER.path(self._namespace, name)}?fieldManager=traffic"
        stored = self._client.request("PATCH", path, user, "application/apply-patch+yaml")
        return stored["metadata"]["generation"]

"""HTTP/1.1 to one API server, on connections that are kept alive.

The exchange is ours, with llhttp as its parser. That takes a fraction of urllib3's CPU (the
`client` benchmark), and lets one thread have several requests under way.
"""

import re
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from http.client import HTTPException
from typing import TYPE_CHECKING, Any

import httptools
import urllib3

from common.kube.errors import KubeError

if TYPE_CHECKING:  # It loads the kubernetes library, which `check` can do without.
    from common.kube.dialer import Dialer

FAILURES = (OSError, HTTPException, urllib3.exceptions.HTTPError)
"""All that a server or a network can cause."""

_CONNECT_TIMEOUT = 5.0
# Enough for every worker and every waiting review to find one.
_MOST_IDLE = 128
# A load balancer may forget an idle connection in silence. AWS's classic ones do after 60 s.
_LONGEST_IDLE = 50.0
_READ_SIZE = 2**16
_TARGET = re.compile(r"[!-~]+")


class ClosedWhileIdleError(ConnectionError):
    """A connection that was used before ended with no word of an answer."""


def header_lines(headers: Iterable[tuple[str, str]]) -> str:
    lines = []
    for name, value in headers:
        if not value.isprintable():
            # The value may be a credential, so it is not shown.
            raise KubeError(f"the {name} header has a control character; check the kubeconfig")
        lines.append(f"{name}: {value}\r\n")
    return "".join(lines)


class Transport:
    """Safe to share between threads."""

    def __init__(self, dialer: "Dialer") -> None:
        self.route = dialer.route
        self._dialer = dialer
        self._idle: deque[tuple[Any, float]] = deque()
        host = dialer.url.netloc or ""
        origin = f"http://{host}" if dialer.is_forwarded else ""
        self._prefix = origin + (dialer.url.path or "")
        self._headers = header_lines(
            [("Host", host), ("Accept-Encoding", "identity"), *dialer.headers.items()]
        )

    def send(self, method: str, path: str, headers: str, body: bytes, timeout: float) -> "Exchange":
        """Returns once the request is out. `headers` comes from `header_lines`."""
        if not _TARGET.fullmatch(path):
            raise ValueError(f"the path {path!r} is not escaped")
        head = (
            f"{method} {self._prefix}{path} HTTP/1.1\r\n{self._headers}{headers}"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        deadline = time.monotonic() + timeout
        reused = self._reused()
        connection = reused or self._dialer.open(min(timeout, _CONNECT_TIMEOUT))
        exchange = Exchange(connection, self._idle, deadline, was_idle=reused is not None)
        exchange.write(head.encode() + body)
        return exchange

    def close(self) -> None:
        """Close the idle connections. Later requests open new ones."""
        while connection := self._reused():
            connection.close()

    def _reused(self) -> Any:
        with suppress(IndexError):
            while True:
                connection, since = self._idle.pop()
                if time.monotonic() - since < _LONGEST_IDLE and connection.is_connected:
                    return connection
                connection.close()
        return None


class Exchange:
    """A request that is under way. Take its answer once, by `read`, or by `stream` and `close`."""

    def __init__(
        self, connection: Any, idle: deque[tuple[Any, float]], deadline: float, *, was_idle: bool
    ) -> None:
        self._connection, self._idle, self._deadline = connection, idle, deadline
        self._socket = connection.sock
        self._may_be_stale = was_idle
        self._response = _Response()
        # Once the connection serves another request, a late `interrupt` must leave it alone.
        self._ending = threading.Lock()
        self._has_ended = False

    def write(self, data: bytes) -> None:
        try:
            self._socket.settimeout(self._time_left())
            self._socket.sendall(data)
        except (BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
            pass  # A server that refuses a request early may still have said why.
        except BaseException:
            self.close()
            raise

    def status(self) -> int:
        while not self._response.status:
            self._receive(self._time_left())
        return self._response.status

    def retry_after(self) -> int | None:
        """The seconds that the answer asks us to wait."""
        return self._response.retry_after

    def read(self) -> bytes:
        """The whole body, within the request's timeout."""
        while not self._response.is_complete:
            self._receive(self._time_left())
        self.close()
        return b"".join(self._response.chunks)

    def stream(self, silence: float) -> Iterator[bytes]:
        """The body as it comes, for as long as no pause is longer than `silence`."""
        chunks = self._response.chunks
        while chunks or not self._response.is_complete:
            if chunks:
                yield chunks.popleft()
            else:
                self._receive(silence)

    def close(self) -> None:
        """The connection is kept for the next request, if the whole answer has come."""
        with self._ending:
            if self._has_ended:
                return
            self._has_ended = True
        if self._response.keeps_alive and len(self._idle) < _MOST_IDLE:
            self._idle.append((self._connection, time.monotonic()))
        else:
            self._connection.close()

    def interrupt(self) -> None:
        """End a stream from another thread."""
        with self._ending, suppress(OSError):
            if not self._has_ended:
                # TLS through an HTTPS proxy wraps the real socket.
                raw = getattr(self._socket, "socket", self._socket)
                # SSLSocket's own method would take the TLS state from under the reader.
                socket.socket.shutdown(raw, socket.SHUT_RD)

    def _time_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            self.close()
            raise TimeoutError("timed out")
        return left

    def _receive(self, timeout: float) -> None:
        try:
            self._socket.settimeout(timeout)
            data = self._socket.recv(_READ_SIZE)
            self._may_be_stale &= not data
            self._response.feed(data)
        except BaseException as error:
            self.close()
            if self._may_be_stale and isinstance(error, ConnectionError | ssl.SSLEOFError):
                raise ClosedWhileIdleError from error
            raise


class _Response:
    """The `on_` methods are the parser's callbacks."""

    def __init__(self) -> None:
        self.status = 0
        self.retry_after: int | None = None
        self.chunks: deque[bytes] = deque()
        self.is_complete = self.keeps_alive = self._has_framing = False
        self.on_body = self.chunks.append
        self._parser = httptools.HttpResponseParser(self)

    def feed(self, data: bytes) -> None:
        """No data means that the server has closed the connection."""
        if data:
            try:
                self._parser.feed_data(data)
            except (httptools.HttpParserError, httptools.HttpParserUpgrade):
                self.keeps_alive = False
                raise ConnectionError("its answer is not HTTP") from None
        elif self.status and not self._has_framing:
            self.is_complete = True
        else:
            raise ConnectionError("it closed the connection before its answer was complete")
        if self.is_complete:
            del self._parser  # It refers back to us, which would keep the body until a collection.

    def on_header(self, name: bytes, value: bytes) -> None:
        name = name.lower()
        self._has_framing |= name in (b"content-length", b"transfer-encoding")
        if name == b"retry-after" and value.strip().isdigit():
            self.retry_after = int(value.strip()[:9])

    def on_headers_complete(self) -> None:
        code = self._parser.get_status_code()
        self.status = code if code >= 200 else 0  # An interim response is followed by the real one.

    def on_message_complete(self) -> None:
        self.is_complete = bool(self.status)
        self.keeps_alive = self.is_complete and self._parser.should_keep_alive()

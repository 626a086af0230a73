"""/healthz, /readyz and /metrics, and the sockets that the servers listen on."""

import os
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from common.errors import GrantkeeperError

Problem = Callable[[], str | None]
"""Says what is wrong, or None."""

PATHS = ("/healthz", "/readyz", "/metrics")
BACKLOG = 2048
_TEXT = "text/plain; charset=utf-8"


@dataclass(frozen=True)
class Probes:
    liveness: Problem
    readiness: Problem

    def answer(self, path: str) -> tuple[int, str, bytes]:
        """The status, content type and body for a GET."""
        if path == "/metrics":
            return 200, CONTENT_TYPE_LATEST, generate_latest()
        if path not in PATHS:
            return 404, _TEXT, f"try {', '.join(PATHS)}\n".encode()
        problem = self.liveness() if path == "/healthz" else self.readiness()
        return 503 if problem else 200, _TEXT, f"{problem or 'ok'}\n".encode()

    def serve(self, listener: socket.socket) -> None:
        """Answer in plain HTTP, from background threads."""
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                status, content_type, body = answer(self.path.partition("?")[0])
                self.send_response(status)
                self.send_header("Content-Type", content_type)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: Any) -> None:
                """A probe every few seconds is not news."""

        server = ThreadingHTTPServer(("", 0), Handler, bind_and_activate=False)
        server.socket.close()
        server.socket = listener
        threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()


def listen(address: str, port: int, flag: str) -> socket.socket:
    """A listening socket. `flag` is the one that chooses another port.

    "::" is every address of both families, or of IPv4 alone on a node that has IPv6 turned off.
    """
    if address == "::" and not socket.has_dualstack_ipv6():
        address = "0.0.0.0"
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server(
            (address, port), family=family, backlog=BACKLOG, dualstack_ipv6=address == "::"
        )
    except (OSError, ValueError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else error
        raise GrantkeeperError(
            f"cannot listen on {address}:{port} ({cause}); "
            f"free the port, or choose another with {flag} or --bind-address"
        ) from error

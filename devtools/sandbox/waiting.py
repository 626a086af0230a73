"""Waiting on conditions."""

import ssl
import time
from collections.abc import Callable, Iterator

import urllib3

from devtools.sandbox.errors import SandboxError

# Generous, for busy CI machines: only a failure ever waits this long.
PATIENCE = 180.0


def attempts(timeout: float = PATIENCE) -> Iterator[None]:
    """Yield until the time is up, often at first and then twice a second."""
    deadline = time.monotonic() + timeout
    pause = 0.05
    yield
    while time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.3, 0.5)
        yield


def wait_for(what: str, condition: Callable[[], object], timeout: float = PATIENCE) -> None:
    if not any(condition() for _ in attempts(timeout)):
        raise SandboxError(f"gave up waiting for {what} after {timeout:.0f} s")


def answers(url: str, tls: ssl.SSLContext | None = None) -> bool:
    """Whether a GET gives 200."""
    try:
        with urllib3.PoolManager(ssl_context=tls, retries=False, timeout=5) as http:
            return http.request("GET", url).status == 200
    except urllib3.exceptions.HTTPError:
        return False

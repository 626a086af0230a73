"""Loopback ports that stay ours while the program that listens on them starts or restarts."""

import random
import socket

from devtools.sandbox.errors import SandboxError

LOOPBACK = "127.0.0.1"
# Below the ephemeral range of Linux and macOS, so no outgoing connection is given one of these.
_CANDIDATES = range(20_000, 30_000)


class Ports:
    """Reserves a TCP port by holding the UDP port of the same number.

    Every sandbox does the same, so no two choose alike, and the kernel releases the
    reservation however its holder ends.
    """

    def __init__(self) -> None:
        self._held: list[socket.socket] = []

    def reserve(self) -> int:
        for port in random.SystemRandom().choices(_CANDIDATES, k=200):
            reservation = socket.socket(type=socket.SOCK_DGRAM)
            try:
                reservation.bind((LOOPBACK, port))
                with socket.socket() as trial:
                    trial.bind((LOOPBACK, port))
            except OSError:
                reservation.close()
            else:
                self._held.append(reservation)
                return port
        raise SandboxError(
            f"no port from {_CANDIDATES.start} to {_CANDIDATES.stop} is free on {LOOPBACK}: "
            "check that the loopback interface is up"
        )

    def release(self) -> None:
        while self._held:
            self._held.pop().close()

"""The controller inside the test's process, which can be made to crash after any write."""

import threading

from common.kube.connect import connect
from controller.reconcilers import enabled
from controller.runtime.leader import NotLeaderError
from controller.runtime.manager import Manager
from tests.support.waiting import TIMEOUT


class MortalController:
    """One life of a controller. It remembers nothing of earlier ones.

    Every write, to Kubernetes or AWS, passes the client's fence. After `crash_after` of them the
    fence stays shut, which to the world outside is a crash.
    """

    def __init__(self, kubeconfig, settings, crash_after=None):
        self.writes, self.crashed = 0, False
        self._crash_after = crash_after
        self._lock = threading.Lock()
        self._client = connect(kubeconfig).client
        self._client.fence = self._fence
        self.manager = Manager("test", self._client, enabled(settings))

    def __enter__(self):
        self.manager.start()
        self.manager.lead()
        return self

    def __exit__(self, *_exception):
        self._crash_after = 0
        crashed = self.crashed
        assert self.manager.stop(TIMEOUT)
        self.crashed = crashed
        self._client.close_connections()

    def is_idle(self):
        return self.manager.is_idle()

    def _fence(self):
        with self._lock:
            if self._crash_after is not None and self.writes >= self._crash_after:
                self.crashed = True
                raise NotLeaderError("crashed")
            self.writes += 1

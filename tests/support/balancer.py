"""A stand-in for a Service: spreads loopback connections over the replicas that are ready."""

import random
import select
import socket
import threading
from collections import Counter
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from devtools.sandbox.ports import LOOPBACK

# Like a kubelet and kube-proxy, it learns late that a replica is no longer ready.
_PROBE_SECONDS = 0.25


class Balancer:
    """As with kube-proxy, an open connection stays with its replica, ready or not."""

    def __init__(self, replicas):
        self.replicas = list(replicas)
        self.ready = []
        self.connections = Counter()
        self._stopped = threading.Event()
        self._server = _Server((LOOPBACK, 0), _Relay)
        self._server.balancer = self
        self.port = self._server.server_address[1]

    def __enter__(self):
        self._probe()
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        threading.Thread(target=self._keep_probing, daemon=True).start()
        return self

    def __exit__(self, *_exception):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def _probe(self):
        self.ready = [replica for replica in self.replicas if replica.is_ready()]

    def _keep_probing(self):
        while not self._stopped.wait(_PROBE_SECONDS):
            self._probe()


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


class _Relay(BaseRequestHandler):
    def handle(self):
        balancer = self.server.balancer
        if not (ready := balancer.ready):
            return
        replica = random.choice(ready)
        balancer.connections[replica.name] += 1
        with suppress(OSError), socket.create_connection((LOOPBACK, replica.port)) as backend:
            peers = {self.request: backend, backend: self.request}
            for end in peers:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in select.select(list(peers), [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    peers[end].sendall(data)

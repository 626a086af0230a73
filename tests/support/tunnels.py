"""Loopback proxies of the kinds that kubectl speaks. Each leads to one port, whatever is asked."""

import base64
import select
import socket
import threading
from socketserver import BaseRequestHandler, ThreadingTCPServer

from devtools.sandbox.ports import LOOPBACK

LOGIN = b"me:p@ss"
LOGIN_IN_URL = "me:p%40ss"


class Tunnel(ThreadingTCPServer):
    """Speaks CONNECT and SOCKS 5, asks for LOGIN, and keeps the hosts asked for in `asked`."""

    daemon_threads = True

    def __init__(self, port, tls=None):
        super().__init__((LOOPBACK, 0), _Handler)
        self.port, self.tls, self.asked = port, tls, []
        self.address = f"{LOOPBACK}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client may leave at any time."""


class _Handler(BaseRequestHandler):
    def handle(self):
        near, tls = self.request, self.server.tls
        near = tls.wrap_socket(near, server_side=True) if tls else near
        with near, socket.create_connection((LOOPBACK, self.server.port)) as far:
            greeting = near.recv(2**16)
            if host := (_socks if greeting[0] == 5 else _connect)(near, greeting):
                self.server.asked.append(host)
                _relay(near, far)


def _connect(near, request):
    while not request.endswith(b"\r\n\r\n") and (more := near.recv(2**16)):
        request += more
    if base64.b64encode(LOGIN) not in request:
        near.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        return None
    near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    return request.split()[1].decode().rpartition(":")[0]


def _socks(near, _greeting):
    near.sendall(b"\5\2")
    name, password = LOGIN.split(b":")
    if near.recv(512) != b"\1%c%b%c%b" % (len(name), name, len(password), password):
        near.sendall(b"\1\1")
        return None
    near.sendall(b"\1\0")
    request = near.recv(512)
    near.sendall(b"\5\0\0\1" + bytes(6))
    return request[5:-2].decode() if request[3] == 3 else socket.inet_ntoa(request[4:8])


def _relay(near, far):
    while True:
        for source in select.select([near, far], [], [])[0]:
            if not (data := source.recv(2**16)):
                return
            (far if source is near else near).sendall(data)

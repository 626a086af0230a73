"""A loopback proxy in front of the sandbox's API server, which fails on demand."""

import json
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import urllib3

from devtools.sandbox.ports import LOOPBACK

DROP = "drop"
"""A fault: close the connection without passing the request on."""
LOSE_ANSWER = "lose the answer"
"""A fault: pass the request on, then close the connection."""

_REASONS = {403: "Forbidden", 409: "Conflict", 429: "TooManyRequests", 500: "InternalError"}


class Proxy:
    """Passes on the requests made with `self.kubeconfig`, under their own token.

    `fault` is a function from a request's method and path to None, a status code, DROP or
    LOSE_ANSWER. `seen` counts the faults, and the 410s that the API server really gave.
    """

    def __init__(self, kubeconfig, folder):
        config = json.loads(Path(kubeconfig).read_text())
        cluster = config["clusters"][0]["cluster"]
        self.upstream = urllib3.connection_from_url(
            cluster["server"], ca_certs=cluster["certificate-authority"], maxsize=64, retries=False
        )
        self.fault = lambda method, path: None
        self.seen = Counter()
        self.watches = set()
        self.expired = set()
        self._server = _Server((LOOPBACK, 0), _Handler)
        self._server.proxy = self
        port = self._server.server_address[1]
        config["clusters"][0]["cluster"] = {"server": f"http://{LOOPBACK}:{port}"}
        self.kubeconfig = folder / f"proxy-{port}.kubeconfig"
        self.kubeconfig.write_text(json.dumps(config))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_exception):
        self.cut()
        self._server.shutdown()
        self._server.server_close()

    def heal(self):
        self.fault = lambda method, path: None

    def cut(self):
        """Break every watch, and drop every request until `heal`."""
        self.fault = lambda method, path: DROP
        for watch in list(self.watches):
            watch.end()

    def silence_watches(self):
        """The open watches stay open and never say another word, like a dead NAT entry."""
        for watch in list(self.watches):
            watch.silent = True

    def expire_watches(self):
        """Have each open watch resume from a version that the API server no longer holds."""
        self.expired |= {watch.collection for watch in list(self.watches)}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Broken connections are this server's purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def _handle(self):
        proxy, url = self.server.proxy, urlsplit(self.path)
        # A request line may hold a whole URL. Whichever host it names, ours is the only one.
        self.path = url._replace(scheme="", netloc="").geturl()
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.collection, query = url.path, dict(parse_qsl(url.query))
        if fault := proxy.fault(self.command, self.path):
            proxy.seen[fault] += 1
            self._fail(fault)
        elif query.get("watch"):
            if self.collection in proxy.expired:
                query["resourceVersion"] = "1"
            self._stream(self._forward(f"{url.path}?{urlencode(query)}", preload_content=False))
        else:
            if self.command == "GET":
                proxy.expired.discard(self.collection)
            answer = self._forward(self.path)
            self._answer(answer.status, answer.data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _handle  # noqa: N815

    def end(self):
        with suppress(OSError, RuntimeError, ValueError):
            self._watch.shutdown()
        with suppress(OSError):
            self.connection.shutdown(2)

    def log_message(self, *_args):
        pass

    def _forward(self, path, **options):
        headers = {name: value for name, value in self.headers.items() if name != "Host"}
        upstream = self.server.proxy.upstream
        return upstream.urlopen(self.command, path, self.body or None, headers, **options)

    def _fail(self, fault):
        if fault == LOSE_ANSWER:
            self._forward(self.path, preload_content=self.command != "GET").close()
        if fault in (DROP, LOSE_ANSWER):
            self.close_connection = True
            return
        status = {"kind": "Status", "code": fault, "reason": _REASONS[fault], "message": "injected"}
        self._answer(fault, json.dumps(status).encode())

    def _answer(self, code, body):
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, watch):
        proxy = self.server.proxy
        self._watch, self.silent, self.close_connection = watch, False, True
        proxy.watches.add(self)
        try:
            self.send_response(watch.status)
            self.send_header("Transfer-Encoding", "chunked")
            self.send_header("Connection", "close")
            self.end_headers()
            for chunk in watch.stream():
                proxy.seen[410] += b'"code":410' in chunk
                if not self.silent:
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            if self.silent:
                self.rfile.read(1)  # Only the client's giving up ends this.
            else:
                self.wfile.write(b"0\r\n\r\n")
        finally:
            proxy.watches.discard(self)
            watch.close()

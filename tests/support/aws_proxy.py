"""A loopback proxy in front of moto, which records calls and misbehaves as AWS can."""

import json
import re
import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

import urllib3

from devtools.sandbox.ports import LOOPBACK

_FRAMING = {"connection", "content-length", "expect", "transfer-encoding"}
_MEMBER = re.compile(rb"<member>.*?</member>", re.DOTALL)


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes
    form: dict
    """The parameters of a call to IAM or STS. Empty for S3."""
    arrived: float = field(default_factory=time.perf_counter)

    @property
    def action(self):
        return self.form.get("Action") or f"{self.method} {self.path}"

    @property
    def is_write(self):
        return not self.action.startswith(("Get", "List", "GET", "HEAD"))


def error(code, status=400, message="injected by the test"):
    detail = f"<Code>{code}</Code><Message>{message}</Message>"
    body = f"<ErrorResponse><Error>{detail}</Error></ErrorResponse>"
    return status, {}, body.encode()


class AwsProxy:
    """A fault is a function of (call, forward) that gives (status, headers, body).

    With None in place of those, the connection is closed unanswered.
    """

    def __init__(self, moto_url):
        self.calls = []
        self._fault = None
        self._moto_url = moto_url
        self._pool = urllib3.PoolManager(maxsize=16, retries=False, timeout=60)
        self._server = ThreadingHTTPServer((LOOPBACK, 0), _handler_for(self))
        self.url = f"http://{LOOPBACK}:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @contextmanager
    def injecting(self, fault):
        self._fault = fault
        try:
            yield
        finally:
            self._fault = None

    def actions(self, role, *, writes=False):
        named = [call for call in self.calls if call.form.get("RoleName") == role]
        return [call.action for call in named if call.is_write or not writes]

    def answer(self, call):
        self.calls.append(call)
        fault = self._fault
        return fault(call, self._forward) if fault else self._forward(call)

    def _forward(self, call):
        body = urlencode(call.form).encode() if call.form else call.body
        url = self._moto_url + call.path
        answer = self._pool.request(call.method, url, body=body, headers=call.headers)
        return answer.status, answer.headers, answer.data


def unsteady():
    """Every other try of each write is throttled, and a new role is not seen at first."""
    tries, unseen = Counter(), set()

    def fault(call, forward):
        role = call.form.get("RoleName")
        if call.action == "GetRole" and role in unseen:
            unseen.discard(role)
            return error("NoSuchEntity", 404)
        tries[call.action] += 1
        if call.is_write and tries[call.action] % 2:
            if "/pod-identity-associations" in call.path:
                return 429, {"x-amzn-ErrorType": "ThrottlingException"}, b"{}"
            return error("Throttling") if call.form else forward(call)
        answer = forward(call)
        unseen.update([role] if (call.action, answer[0]) == ("CreateRole", 200) else [])
        return answer

    return fault


def short_pages(call, forward):
    """Lists of policies come as an empty page, and then one item a page."""
    if call.action not in ("ListAttachedRolePolicies", "ListRolePolicies"):
        return forward(call)
    page = int(call.form.pop("Marker", 0))
    status, headers, body = forward(call)
    members = _MEMBER.findall(body)
    for member in members[: max(page - 1, 0)] + members[page:]:
        body = body.replace(member, b"")
    if page < len(members):
        more = f"<IsTruncated>true</IsTruncated><Marker>{page + 1}</Marker>".encode()
        body = re.sub(rb"<IsTruncated>\w+</IsTruncated>", b"", body)
        body = re.sub(rb"(?=</\w+Result>)", more, body)
    return status, headers, body


def reshaping(call, forward):
    """Documents are stored in another order and layout, with a scalar for a list of one."""
    for name in call.form.keys() & {"PolicyDocument", "AssumeRolePolicyDocument"}:
        call.form[name] = json.dumps(_reshaped(json.loads(call.form[name])), indent=2)
    return forward(call)


def _reshaped(value):
    if isinstance(value, dict):
        return {key: _reshaped(each) for key, each in reversed(value.items())}
    if not isinstance(value, list):
        return value
    items = [_reshaped(each) for each in reversed(value)]
    return items[0] if len(items) == 1 and isinstance(items[0], str) else items


def _handler_for(proxy):
    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_form = "form-urlencoded" in self.headers.get("Content-Type", "")
            form = dict(parse_qsl(body.decode(), keep_blank_values=True)) if is_form else {}
            answer = proxy.answer(Call(self.command, self.path, _plain(self.headers), body, form))
            if answer is None:
                return
            status, headers, body = answer
            self.send_response_only(status)
            for name, value in (_plain(headers) | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    return Handler


def _plain(headers):
    return {name: value for name, value in headers.items() if name.lower() not in _FRAMING}

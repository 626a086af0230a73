"""An OpenID Connect issuer on loopback, which the sandbox's API server trusts.

It stands in for an identity provider: whoever has its client secret is whoever they say.
"""

import secrets
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import orjson
from cryptography.hazmat.primitives.asymmetric import ec

from common.kube.objects import Obj
from devtools.sandbox.pki import KeyFiles
from devtools.sandbox.ports import LOOPBACK

MODULES = ("jwt",)

_AUDIENCE, _ALGORITHM, _KEY_ID = "kubernetes", "ES256", "sandbox"
_TOKEN_SECONDS = 24 * 3600
_NOT_RESERVED = {
    "expression": "!user.username.startsWith('system:') "
    "&& user.groups.all(each, !each.startsWith('system:'))",
    "message": "Kubernetes reserves names that start with system:",
}


class Issuer:
    def __init__(self, port: int, serving: KeyFiles, authority: Path) -> None:
        self.url = f"https://{LOOPBACK}:{port}"
        self.client_secret = secrets.token_urlsafe()
        self._port, self._serving, self._authority = port, serving, authority
        self._key = ec.generate_private_key(ec.SECP256R1())

    def authentication_config(self) -> Obj:
        """For kube-apiserver's --authentication-config."""
        issuer = {
            "url": self.url,
            "audiences": [_AUDIENCE],
            "certificateAuthority": self._authority.read_text(),
        }
        claims = {
            "username": {"claim": "preferred_username", "prefix": ""},
            "groups": {"claim": "groups", "prefix": ""},
            "uid": {"claim": "sub"},
        }
        return {
            "apiVersion": "apiserver.config.k8s.io/v1beta1",
            "kind": "AuthenticationConfiguration",
            "jwt": [
                {"issuer": issuer, "claimMappings": claims, "userValidationRules": [_NOT_RESERVED]}
            ],
        }

    @contextmanager
    def serving(self) -> Iterator[None]:
        issuer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self._reply(issuer._published(self.path), 404)

            def do_POST(self) -> None:
                form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
                self._reply(issuer._token(form) if self.path == "/token" else None, 401)

            def _reply(self, document: Obj | None, otherwise: int) -> None:
                self.send_response(otherwise if document is None else 200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(orjson.dumps(document))

            def log_message(self, format: str, *args: Any) -> None:
                """The terminal is the user's."""

        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(self._serving.certificate, self._serving.key)
        with ThreadingHTTPServer((LOOPBACK, self._port), Handler) as server:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
            try:
                yield
            finally:
                server.shutdown()

    def _published(self, path: str) -> Obj | None:
        from jwt.algorithms import ECAlgorithm

        key = ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        documents: dict[str, Obj] = {
            "/.well-known/openid-configuration": {
                "issuer": self.url,
                "jwks_uri": f"{self.url}/keys",
                "token_endpoint": f"{self.url}/token",
                "response_types_supported": ["id_token"],
                "subject_types_supported": ["public"],
                "id_token_signing_alg_values_supported": [_ALGORITHM],
            },
            "/keys": {"keys": [{**key, "kid": _KEY_ID, "alg": _ALGORITHM, "use": "sig"}]},
        }
        return documents.get(path)

    def _token(self, form: dict[str, list[str]]) -> Obj | None:
        import jwt

        secret = "".join(form.get("client_secret", ()))
        if not (
            secrets.compare_digest(secret.encode(), self.client_secret.encode())
            and "username" in form
        ):
            return None
        (name, *_), now = form["username"], int(time.time())
        claims = {
            "iss": self.url,
            "aud": _AUDIENCE,
            "sub": form.get("uid", [name])[0],
            "preferred_username": name,
            "groups": form.get("group", []),
            "iat": now,
            "exp": now + _TOKEN_SECONDS,
        }
        return {"id_token": jwt.encode(claims, self._key, _ALGORITHM, {"kid": _KEY_ID})}

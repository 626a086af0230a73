"""The two documents that an OIDC issuer publishes, and the keys in them."""

import base64
import hashlib
from collections.abc import Iterable, Mapping

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from common.kube.objects import Obj

DISCOVERY = ".well-known/openid-configuration"
KEYS = "keys.json"

_PRIVATE, _PUBLIC = "ssh-privatekey", "ssh-publickey"


def issuer_documents(issuer_url: str, keys: Iterable[Obj]) -> dict[str, Obj]:
    """By object name, the keys first, since the other points to them."""
    by_id = {key["kid"]: key for key in keys}
    distinct = [by_id[kid] for kid in sorted(by_id)]
    return {
        KEYS: {"keys": distinct},
        DISCOVERY: {
            "issuer": issuer_url,
            "jwks_uri": f"{issuer_url.removesuffix('/')}/{KEYS}",
            "authorization_endpoint": "urn:kubernetes:programmatic_authorization",
            "response_types_supported": ["id_token"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": sorted({key["alg"] for key in distinct}),
            "claims_supported": ["sub", "iss"],
        },
    }


def share_a_key(one: Obj | None, other: Obj) -> bool:
    """Whether two key sets have a key in common, whatever each calls it."""
    return not _numbers(one or {}).isdisjoint(_numbers(other))


def new_key_pair() -> dict[str, str]:
    """A Secret's data, in irsa-manager's layout."""
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    plain = serialization.NoEncryption()
    pems = {
        _PRIVATE: key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, plain),
        _PUBLIC: key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo),
    }
    return {name: base64.b64encode(pem).decode() for name, pem in pems.items()}


def public_key_in(data: Mapping[str, str]) -> Obj | None:
    """The JWK for such a Secret, with the id that the API server would give it."""
    try:
        key = serialization.load_pem_public_key(base64.b64decode(data.get(_PUBLIC, "")))
    except (ValueError, UnsupportedAlgorithm):
        return None
    if not isinstance(key, rsa.RSAPublicKey):
        return None
    der = key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    numbers = key.public_numbers()
    return {
        "use": "sig",
        "kty": "RSA",
        "kid": _base64url(hashlib.sha256(der).digest()),
        "alg": "RS256",
        "n": _integer(numbers.n),
        "e": _integer(numbers.e),
    }


def _numbers(key_set: Obj) -> set[str]:
    keys = key_set.get("keys")
    listed = keys if isinstance(keys, list) else []
    return {str(key.get("n") or key.get("x")) for key in listed if isinstance(key, dict)}


def _integer(number: int) -> str:
    return _base64url(number.to_bytes((number.bit_length() + 7) // 8))


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")

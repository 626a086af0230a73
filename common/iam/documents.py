"""IAM policy documents: building them, measuring them and comparing them by meaning."""

import json
import re
from collections.abc import Hashable, Iterable
from fnmatch import fnmatchcase
from typing import Any

from common.iam.arns import Provider
from common.kube.objects import Key, Obj, dig

AUDIENCE = "sts.amazonaws.com"
VERSION = "2012-10-17"
TRUST_NOBODY: Obj = {
    "Version": VERSION,
    "Statement": [{"Effect": "Deny", "Principal": {"AWS": "*"}, "Action": "sts:AssumeRole"}],
}
"""IAM takes neither an empty list of subjects nor an empty policy."""

_ASSUME = "sts:AssumeRoleWithWebIdentity"
_ACCOUNT_ROOT = re.compile(r"arn:[a-z-]+:iam::([0-9]{12}):root")


def read(document: object) -> Obj | None:
    """A document given as a map or as JSON text. None if it is neither."""
    if isinstance(document, str):
        try:
            document = json.loads(document)
        except (ValueError, RecursionError):
            return None
    return document if isinstance(document, dict) else None


def render(document: Obj) -> str:
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False)


def size(document: Obj) -> int:
    """The characters that IAM counts against a quota, which leave out layout."""
    return len(render(document))


def as_list(value: Any) -> list[Any]:
    """IAM takes a scalar wherever it takes a list."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def statements_of(document: Obj | None) -> list[Obj]:
    return [each for each in as_list(dig(document, "Statement")) if isinstance(each, dict)]


def same_meaning(one: object, other: object) -> bool:
    """Whether two documents, or two statements, differ only in ways that AWS may reshape them."""
    return _meaning(one) == _meaning(other)


def _meaning(value: object, key: str = "") -> Hashable:
    if isinstance(value, dict):
        return frozenset(
            (name, _meaning(each, name))
            for name, each in value.items()
            if (name, each) not in (("Sid", ""), ("Id", ""))
        )
    if isinstance(value, list):
        items = frozenset(_meaning(each, key) for each in value)
        return next(iter(items)) if len(items) == 1 else items
    text = value if isinstance(value, str) else json.dumps(value)
    if key == "Principal" and text == "*":
        return _meaning({"AWS": "*"})
    if key == "AWS" and (root := _ACCOUNT_ROOT.fullmatch(text)):
        return root[1]
    return text.lower() if key in ("Action", "NotAction") else text


def subject_of(account: Key) -> str:
    return f"system:serviceaccount:{account.namespace}:{account.name}"


def trust_policy(provider: Provider, accounts: Iterable[Key]) -> Obj:
    """Lets exactly these ServiceAccounts assume a role. One statement, to spare the size quota."""
    subjects = sorted(set(map(subject_of, accounts)))
    if not subjects:
        return TRUST_NOBODY
    tests = {f"{provider.issuer}:aud": AUDIENCE, f"{provider.issuer}:sub": subjects}
    statement = {
        "Effect": "Allow",
        "Principal": {"Federated": provider.arn},
        "Action": _ASSUME,
        "Condition": {"StringEquals": tests},
    }
    return {"Version": VERSION, "Statement": [statement]}


def trusts(policy: Obj, provider: Provider, account: Key) -> bool:
    """Whether a trust policy, perhaps another tool's, has an Allow that names the account."""
    subject, claim = subject_of(account), f"{provider.issuer}:sub"
    for statement in statements_of(policy):
        principals = as_list(dig(statement, "Principal", "Federated"))
        if statement.get("Effect") != "Allow" or provider.arn not in principals:
            continue
        exact = as_list(dig(statement, "Condition", "StringEquals", claim))
        patterns = as_list(dig(statement, "Condition", "StringLike", claim))
        if subject in exact or any(fnmatchcase(subject, str(each)) for each in patterns):
            return True
    return False


def summarise(statement: Obj) -> str:
    """All that gives a statement its meaning, so that any change to that shows in a diff."""
    words = [str(statement.get("Effect"))]
    leads = {"Action": "", "NotAction": "all but ", "Resource": "on ", "NotResource": "except on "}
    for key, lead in leads.items():
        if values := as_list(statement.get(key)):
            words.append(lead + ", ".join(sorted(map(str, values))))
    if condition := statement.get("Condition"):
        words.append(f"if {render(condition)}")
    return " ".join(words)

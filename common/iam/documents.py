"""IAM policy documents: building them, measuring them and comparing them by meaning."""

import json
import re
from collections.abc import Hashable
from typing import Any

from common.kube.objects import Obj, dig

AUDIENCE = "sts.amazonaws.com"
VERSION = "2012-10-17"

# IAM's parser is reported to fail on a Version that follows the Statement, and the API server
# sorts keys.
_ORDER = ("Version", "Id", "Statement", "Sid", "Effect", "Principal", "Action", "Resource")
_ACCOUNT_ROOT = re.compile(r"arn:[a-z-]+:iam::([0-9]{12}):root")


def read(document: object) -> Obj | None:
    """A document given as a map or as JSON text. None if it is neither."""
    if isinstance(document, str):
        try:
            # A fraction stays as it is written: to IAM, 1.10 and 1.1 are different texts.
            document = json.loads(document.removeprefix("\ufeff"), parse_float=str)
        except (ValueError, RecursionError):
            return None
    return document if isinstance(document, dict) else None


def render(document: Obj) -> str:
    return json.dumps(in_order(document), separators=(",", ":"), ensure_ascii=False)


def in_order(document: Obj) -> Obj:
    """A document or a statement, with its keys in the order that AWS writes them."""
    rank = {key: position for position, key in enumerate(_ORDER)}
    keys = sorted(document, key=lambda key: rank.get(key.removeprefix("Not"), len(rank)))
    ordered = {key: document[key] for key in keys}
    if isinstance(one := ordered.get("Statement"), dict):
        ordered["Statement"] = in_order(one)
    elif isinstance(one, list):
        ordered["Statement"] = [in_order(e) if isinstance(e, dict) else e for e in one]
    return ordered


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


def read_alike(one: Obj, other: Obj) -> bool:
    """Whether a statement means the same in both: Version decides if ${...} is a variable."""
    is_current = {each.get("Version") == VERSION for each in (one, other)}
    return len(is_current) == 1 or "${" not in render(one) + render(other)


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

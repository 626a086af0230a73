"""IAM's condition operators, and whether a condition holds for what is known of a request."""

import re
from collections.abc import Mapping

from common.iam import matching
from common.iam.documents import as_list

_ORDERINGS = (
    "Equals",
    "NotEquals",
    "LessThan",
    "LessThanEquals",
    "GreaterThan",
    "GreaterThanEquals",
)
OPERATORS = (
    *(f"String{no}{how}" for no in ("", "Not") for how in ("Equals", "EqualsIgnoreCase", "Like")),
    *(f"{kind}{how}" for kind in ("Numeric", "Date") for how in _ORDERINGS),
    *(f"Arn{no}{how}" for no in ("", "Not") for how in ("Equals", "Like")),
    "Bool",
    "BinaryEquals",
    "IpAddress",
    "NotIpAddress",
    "Null",
)
_PARTS = re.compile(r"(ForAllValues:|ForAnyValue:)?(.*?)(IfExists)?", re.DOTALL)


def split(operator: str) -> tuple[str, str, str]:
    """Its prefix for sets, the operator proper, and its suffix."""
    match = _PARTS.fullmatch(operator)
    assert match
    return match[1] or "", match[2], match[3] or ""


def is_operator(operator: str) -> bool:
    _, proper, suffix = split(operator)
    return proper in OPERATORS and not (proper == "Null" and suffix)


def evaluate(condition: object, known: Mapping[str, str]) -> bool | None:
    """None if it depends on a key that is not known. Each known key has one value."""
    if not (isinstance(condition, dict) and all(isinstance(e, dict) for e in condition.values())):
        return None
    values = {key.lower(): value for key, value in known.items()}
    results = [
        _test(split(operator)[1], values.get(key.lower()), list(map(str, as_list(wanted))))
        for operator, tests in condition.items()
        for key, wanted in tests.items()
    ]
    return False if False in results else None if None in results else True


def _test(operator: str, value: str | None, wanted: list[str]) -> bool | None:
    if value is None or any("${" in each for each in wanted):
        return None
    match operator.replace("Not", ""):
        case "StringEquals":
            found = value in wanted
        case "StringEqualsIgnoreCase":
            found = value.lower() in map(str.lower, wanted)
        case "StringLike" | "ArnLike" | "ArnEquals":
            found = any(matching.matches(each, value) for each in wanted)
        case "Null":
            found = "false" in map(str.lower, wanted)
        case _:
            return None
    return found != ("Not" in operator)

"""Faults in the grammar of an inline policy, which IAM would report only later and vaguely."""

import re
from collections.abc import Iterator
from typing import Any

from common.findings import Finding, invalid
from common.iam import conditions, documents
from common.iam.source_text import check_text
from common.kube.objects import Obj
from common.text import did_you_mean, quote

_VERSIONS = (documents.VERSION, "2008-10-17")
_DOCUMENT_KEYS = ("Version", "Id", "Statement")
_STATEMENT_KEYS = ("Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Condition")
_PRINCIPAL_KEYS = ("Principal", "NotPrincipal")
# IAM completes an ARN that stops short with wildcards. A variable may hold a colon.
_PART = r"(\$\{[^}]*\}|[^:\s$])"
_RESOURCE = re.compile(
    rf"\*|arn:(aws[a-z-]*|[a-z-]*\*):[A-Za-z0-9*?-]+(:{_PART}*){{0,2}}(?<=\*)"
    rf"|arn:(aws[a-z-]*|[a-z-]*\*):[A-Za-z0-9*?-]+(:{_PART}*){{2}}:.*"
)
_ACCOUNT_KEY = re.compile(r"aws:(Principal|Resource|Source)Account|.*:ResourceAccount", re.I)
_TARGETS = {
    "Action": (re.compile(r"\*(:\*)?|[A-Za-z0-9-]+:[A-Za-z0-9_*?-]+"), "s3:GetObject"),
    "Resource": (_RESOURCE, 'arn:aws:s3:::bucket/* or "*"'),
}
_SID = re.compile(r"[A-Za-z0-9]*")
_BEYOND_LATIN_1 = re.compile(r"[^\x00-\xff]")


def check_document(field: str, given: object) -> Iterator[Finding]:
    faults = list(check_text(field, given)) if isinstance(given, str) else []
    yield from faults
    document = documents.read(given)
    if document is None and faults:
        return
    if document is None:
        yield invalid(field, "is not a policy document", "give a map, or the JSON text of one")
        return
    yield from _check_keys(field, document, _DOCUMENT_KEYS)
    if (version := document.get("Version", documents.VERSION)) not in _VERSIONS:
        problem = f"{quote(version)} is not a version of the policy language"
        yield invalid(f"{field}.Version", problem, f'use "{documents.VERSION}"')
    if stray := _BEYOND_LATIN_1.search(documents.render(document)):
        problem = f"holds {stray[0]!a}, and IAM takes only Latin-1 characters"
        yield invalid(field, problem, "remove it, or match it with a wildcard")
    statements = documents.as_list(document.get("Statement"))
    if not statements:
        yield invalid(f"{field}.Statement", "is required", "add a statement")
    sids: set[str] = set()
    for position, statement in enumerate(statements):
        where = f"{field}.Statement[{position}]"
        if isinstance(statement, dict):
            yield from _check_statement(where, statement)
            yield from _check_sid(f"{where}.Sid", statement.get("Sid", ""), sids)
        else:
            yield invalid(where, "is not a map", "give it an Effect, an Action and a Resource")


def check_trust_statement(field: str, statement: object) -> Iterator[Finding]:
    if not isinstance(statement, dict):
        yield invalid(field, "is not a map", "give it an Effect, a Principal and an Action")
        return
    keys = ("Sid", "Effect", "Principal", "Action", "NotAction", "Condition")
    for key in statement.keys() - set(keys):
        fix = did_you_mean(key, keys, f"use only {', '.join(keys)}")
        yield invalid(field, f"{quote(key)} has no place in a trust policy", fix)
    yield from _check_effect(field, statement)
    yield from _check_target(field, statement, "Action")
    yield from _check_condition(f"{field}.Condition", statement.get("Condition", {}))
    principal = statement.get("Principal")
    if not (
        isinstance(principal, dict)
        and principal
        and principal.keys() <= {"AWS", "Service", "Federated"}
        and all(
            e and all(isinstance(n, str) for n in documents.as_list(e)) for e in principal.values()
        )
    ):
        fix = "write it like {AWS: 'arn:aws:iam::123456789012:role/ci'}, with each name in quotes"
        yield invalid(f"{field}.Principal", "must name AWS, Service or Federated principals", fix)


def _check_statement(field: str, statement: Obj) -> Iterator[Finding]:
    yield from _check_keys(field, statement, _STATEMENT_KEYS)
    yield from _check_effect(field, statement)
    for key in _TARGETS:
        yield from _check_target(field, statement, key)
    yield from _check_condition(f"{field}.Condition", statement.get("Condition", {}))


def _check_effect(field: str, statement: Obj) -> Iterator[Finding]:
    if statement.get("Effect") not in ("Allow", "Deny"):
        yield invalid(f"{field}.Effect", "is neither Allow nor Deny", "use one of them")


def _check_condition(field: str, condition: Any) -> Iterator[Finding]:
    if not _is_condition(condition):
        yield invalid(
            field,
            "is not a map of operators to keys and values",
            "write it like {StringEquals: {aws:RequestedRegion: eu-west-1}}",
        )
        return
    for operator, tests in condition.items():
        prefix, proper, suffix = conditions.split(operator)
        if not conditions.is_operator(operator):
            whole = (prefix + each + suffix for each in conditions.OPERATORS)
            fix = did_you_mean(
                operator,
                filter(conditions.is_operator, whole),
                "use StringEquals or another of IAM's",
            )
            yield invalid(field, f"{quote(operator)} is not a condition operator", fix)
            continue
        first: dict[str, str] = {}
        for key, values in tests.items():
            if (twin := first.setdefault(key.lower(), key)) != key:
                problem = f"{quote(key)} and {quote(twin)} are the same to IAM, which ignores case"
                yield invalid(f"{field}.{operator}", problem, "merge them into one")
            if proper.startswith("String") and (lossy := _misread(key, values)):
                problem = f"{quote(key)} is the number {lossy[0]}, which may have lost zeros"
                yield invalid(f"{field}.{operator}", problem, "put the value in quotes")


def _misread(key: str, values: object) -> list[float]:
    """Numbers that were probably written otherwise: 1.10, or an account's id with a leading 0."""
    numbers = [each for each in documents.as_list(values) if type(each) in (int, float)]
    is_account = _ACCOUNT_KEY.fullmatch(key) is not None
    return [n for n in numbers if isinstance(n, float) or (is_account and len(str(n)) != 12)]


def _check_target(field: str, statement: Obj, key: str) -> Iterator[Finding]:
    pattern, example = _TARGETS[key]
    present = [each for each in (key, f"Not{key}") if each in statement]
    values = documents.as_list(statement[present[0]]) if len(present) == 1 else []
    if not values:
        yield invalid(field, f"needs either {key} or Not{key}", f"give one, like {example}")
    for value in values:
        if not (isinstance(value, str) and pattern.fullmatch(value)):
            problem = f"{quote(value)} is not a valid {key.lower()}"
            yield invalid(f"{field}.{present[0]}", problem, f"write it like {example}")


def _check_sid(field: str, sid: object, seen: set[str]) -> Iterator[Finding]:
    if not (isinstance(sid, str) and _SID.fullmatch(sid)):
        yield invalid(field, f"{quote(sid)} is not a valid Sid", "use ASCII letters and digits")
    elif sid in seen:
        yield invalid(field, f"{quote(sid)} is used twice", "give each statement its own")
    elif sid:
        seen.add(sid)


def _check_keys(field: str, given: Obj, known: tuple[str, ...]) -> Iterator[Finding]:
    for key in given:
        if key in _PRINCIPAL_KEYS:
            fix = "remove it, and say who may assume the role in spec.serviceAccount"
            yield invalid(f"{field}.{key}", "has no place in a role's own policy", fix)
        elif key not in known:
            fix = did_you_mean(key, known, f"use only {', '.join(known)}")
            yield invalid(field, f"{quote(key)} is not a policy element", fix)


def _is_condition(condition: object) -> bool:
    return isinstance(condition, dict) and all(
        isinstance(tests, dict) and all(map(_is_scalars, tests.values()))
        for tests in condition.values()
    )


def _is_scalars(value: object) -> bool:
    values = documents.as_list(value)
    return value is not None and all(isinstance(each, str | int | float) for each in values)

"""Faults in a policy's JSON text that reading it would hide."""

import json
from collections.abc import Iterator

from common.findings import Finding, invalid
from common.text import printable, quote, shorten


class _Pairs(list[tuple[str, object]]):
    """A JSON object with all of its keys, repeated or not."""


class _Constant(str):
    """NaN or Infinity, which Python reads and JSON does not have."""


def check_text(field: str, text: str) -> Iterator[Finding]:
    try:
        tree = json.loads(
            text.removeprefix("\ufeff"),
            object_pairs_hook=_Pairs,
            parse_constant=_Constant,
            parse_int=str,
        )
        yield from _check(field, tree)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno} of the text"
        near = quote(error.doc[error.pos :].partition("\n")[0], 30)
        what = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        fix = f"mend it before {near}" if error.doc[error.pos :].strip() else "complete it"
        yield invalid(field, f"is not valid JSON: {what} at {where}", fix)
    except RecursionError:
        yield invalid(field, "is nested too deeply", "write it as a policy document")


def _check(field: str, value: object) -> Iterator[Finding]:
    if isinstance(value, _Constant):
        yield invalid(field, f"{value} is not valid JSON", "put it in quotes")
    elif isinstance(value, _Pairs):
        seen = set()
        for key, each in value:
            if key in seen:
                problem = f"the key {quote(key)} is repeated, and all but the last would be lost"
                yield invalid(field, problem, "merge them into one")
            seen.add(key)
            yield from _check(f"{field}.{printable(shorten(key, 128))}", each)
    elif isinstance(value, list):
        for position, each in enumerate(value):
            yield from _check(f"{field}[{position}]", each)

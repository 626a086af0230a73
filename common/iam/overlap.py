"""What two policies both allow. Where that cannot be written exactly, the answer is less."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from common.iam import matching
from common.iam.documents import as_list, same_meaning
from common.kube.objects import Obj


def bare(statement: Obj) -> Obj:
    """Without what has no bearing on its meaning."""
    return {key: each for key, each in statement.items() if key != "Sid" and each != {}}


def holds(statements: Iterable[Obj], statement: Obj) -> bool:
    return any(same_meaning(bare(each), bare(statement)) for each in statements)


def is_allowed(statement: Obj, allows: Sequence[Obj]) -> bool:
    """Whether some Allows surely give, between them, all that one more does."""
    return _is_within_one(statement, allows) or all(
        _is_within_one(part, allows) for part in _parts(statement)
    )


def shared(allows: Iterable[Obj], others: Sequence[Obj]) -> list[Obj]:
    """Allows for what both lists allow, in the first one's own words where it fits whole."""
    found: list[Obj] = []
    for statement in allows:
        if is_allowed(statement, others):
            found.append(statement)
            continue
        for part in filter(None, (_meet(statement, other) for other in others)):
            if not _is_within_one(part, found):
                found.append(part)
    return found


def _is_within_one(statement: Obj, allows: Iterable[Obj]) -> bool:
    return any(same_meaning(_meet(statement, each), bare(statement)) for each in allows)


def _parts(statement: Obj) -> Iterator[Obj]:
    keys = [key for key in ("Action", "Resource") if statement.get(key)]
    for values in product(*(as_list(statement[key]) for key in keys)):
        yield statement | dict(zip(keys, values, strict=True))


def _meet(one: Obj, other: Obj) -> Obj | None:
    if not same_meaning(one.get("NotPrincipal"), other.get("NotPrincipal")):
        return None
    met: Obj = {key: one[key] for key in ("Effect", "NotPrincipal") if key in one}
    for part in (
        _meet_principals(one.get("Principal"), other.get("Principal")),
        _meet_targets("Action", one, other),
        _meet_targets("Resource", one, other),
        _meet_conditions(one.get("Condition") or {}, other.get("Condition") or {}),
    ):
        if part is None:
            return None
        met |= part
    return met


def _meet_principals(one: Any, other: Any) -> Obj | None:
    if same_meaning(one, other):
        return {} if one is None else {"Principal": one}
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return None
    both = {kind: _common(one[kind], other.get(kind), kind) for kind in one}
    found = {kind: names for kind, names in both.items() if names}
    return {"Principal": found} if found else None


def _meet_targets(key: str, one: Obj, other: Obj) -> Obj | None:
    def covered(pattern: str, outers: Iterable[str]) -> bool:
        return any(matching.covers(fold(outer), fold(pattern)) for outer in outers)

    fold, inverse = str.lower if key == "Action" else str, f"Not{key}"
    named = [list(map(str, as_list(each[key]))) for each in (one, other) if key in each]
    barred = [str(name) for each in (one, other) for name in as_list(each.get(inverse))]
    if len(named) == 2:
        found = [each for each in named[0] if covered(each, named[1])]
        found += [each for each in named[1] if covered(each, named[0]) and not covered(each, found)]
    elif named and "*" not in named[0]:
        found = [each for each in named[0] if all(_apart(fold(each), fold(b)) for b in barred)]
    else:
        return {inverse: list(dict.fromkeys(barred))} if barred else None if named else {}
    return {key: found} if found else None


def _apart(one: str, other: str) -> bool:
    """Whether two patterns surely match nothing in common."""
    first, second = (re.split(r"[*?$]", each)[0] for each in (one, other))
    if first == one and "$" not in other:
        return not matching.matches(other, one)
    return not (first.startswith(second) or second.startswith(first))


def _meet_conditions(one: Any, other: Any) -> Obj | None:
    if not all(
        isinstance(c, dict) and all(isinstance(t, dict) for t in c.values()) for c in (one, other)
    ):
        return None
    met = {operator: dict(tests) for operator, tests in one.items()}
    for operator, tests in other.items():
        for key, values in tests.items():
            mine = met.setdefault(operator, {}).setdefault(key, values)
            if "Not" in operator:
                met[operator][key] = as_list(mine) + as_list(values) if mine != values else mine
            elif both := _common(mine, values):
                met[operator][key] = both
            else:
                return None
    return {"Condition": met} if met else {}


def _common(one: Any, other: Any, key: str = "") -> list[Any]:
    theirs = as_list(other)
    return [a for a in as_list(one) if any(same_meaning({key: a}, {key: b}) for b in theirs)]

"""The recordings, and what it means to have kept one."""

import operator
from pathlib import Path

import yaml

FOLDER = Path(__file__).parent
RELEASES = sorted(each.name for each in FOLDER.glob("[0-9]*"))

# A limit may be eased or dropped, but not tightened or added. Each takes (then, now).
_LIMITS = {
    "required": lambda then, now: set(now) <= set(then),
    "enum": lambda then, now: set(then) <= set(now),
    "pattern": operator.eq,
    **dict.fromkeys(("maximum", "maxLength", "maxItems", "maxProperties"), operator.le),
    **dict.fromkeys(("minimum", "minLength", "minItems", "minProperties"), operator.ge),
}
LIMITS = tuple(_LIMITS)


def recorded(release, name):
    return yaml.load((FOLDER / release / f"{name}.yaml").read_text(), yaml.CSafeLoader)


def broken(then, now, where=""):
    """A line for each thing that `now` has lost or changed. It may have more."""
    if isinstance(then, dict) and isinstance(now, dict):
        return list(_broken_in_map(then, now, where))
    if isinstance(then, list) and isinstance(now, list):
        lost = [old for old in then if all(broken(old, new) for new in now)]
        return [f"{where}: {each!r} is gone" for each in lost]
    return [] if then == now else [f"{where}: was {then!r}, is {now!r}"]


def _broken_in_map(then, now, where):
    for name, is_eased in _LIMITS.items():
        old, new = then.get(name), now.get(name)
        if new not in (None, []) and (old is None or not is_eased(old, new)):
            yield f"{where}/{name}: was {old!r}, is {new!r}"
    for name in then:
        if name in _LIMITS:
            continue
        if name in now:
            yield from broken(then[name], now[name], f"{where}/{name}")
        else:
            yield f"{where}/{name} is gone"

"""The JSON Patch (RFC 6902) between two objects, touching as little as it can."""

from collections.abc import Iterator
from typing import Any

from common.kube.objects import Obj


def diff(old: Any, new: Any, path: str = "") -> Iterator[Obj]:
    if old is new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _diff_maps(old, new, path)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _diff_lists(old, new, path)
    elif type(old) is not type(new) or old != new:
        yield {"op": "replace", "path": path, "value": new}


def _diff_maps(old: Obj, new: Obj, path: str) -> Iterator[Obj]:
    for key in old | new:
        if key in old and key in new and old[key] is new[key]:
            continue  # Rules copy only what they change, so this skips nearly everything.
        at = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
        if key not in new:
            yield {"op": "remove", "path": at}
        elif key not in old:
            yield {"op": "add", "path": at, "value": new[key]}
        else:
            yield from diff(old[key], new[key], at)


def _diff_lists(old: list[Any], new: list[Any], path: str) -> Iterator[Obj]:
    """Items are inserted or removed where they first differ, until the lengths agree."""
    surplus, source = len(old) - len(new), 0
    for position, item in enumerate(new):
        while surplus > 0 and old[source] != item:
            yield {"op": "remove", "path": f"{path}/{position}"}
            surplus, source = surplus - 1, source + 1
        if surplus < 0 and (source == len(old) or old[source] != item):
            yield {"op": "add", "path": f"{path}/{position}", "value": item}
            surplus += 1
        else:
            yield from diff(old[source], item, f"{path}/{position}")
            source += 1
    for _ in range(surplus):
        yield {"op": "remove", "path": f"{path}/{len(new)}"}

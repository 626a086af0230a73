"""The difference in access between two inventories."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from itertools import islice
from typing import Literal

from analysis.access.inventory import Inventory
from common import catalog
from common.entitlements import Entitlement, Ref, State
from common.findings import InvalidObjectError
from common.kube import kinds
from common.kube.objects import Obj, key_of
from common.kube.view import View
from common.rbac.bindings import Grant
from common.rbac.roles import parts_of, role_of
from common.rbac.rules import describe, uncovered

# One rule can spell out billions.
_MOST_PERMISSIONS = 1000
_NEVER = datetime.max.replace(tzinfo=UTC)

Verdict = Literal["added", "removed", "changed"]
_Identity = tuple[Ref, Ref, str, str]


@dataclass(frozen=True)
class Change:
    verdict: Verdict
    entitlement: Entitlement
    before: Entitlement | None = None
    """For a change of terms: the old ones."""


def compare(before: Inventory, after: Inventory) -> list[Change]:
    """Access that only moves, as from a user to its group, is no change."""
    old = _in_force(before.settled())
    new = _in_force([*after.settled(), *_left_behind(before, after.view)])
    changes = [Change("removed", each) for key, each in old.items() if key not in new]
    changes += [Change("added", each) for key, each in new.items() if key not in old]
    kept = [(old[key], each) for key, each in new.items() if key in old]
    changes += [Change("changed", now, was) for was, now in kept if _terms(was) != _terms(now)]
    changes += _role_changes([now for _, now in kept], before.view, after.view)
    return sorted(changes, key=lambda change: (change.entitlement.order(), change.verdict))


def _terms(entitlement: Entitlement) -> tuple[datetime, bool]:
    return entitlement.until or _NEVER, entitlement.state is not State.UNMANAGED


def _in_force(entitlements: Iterable[Entitlement]) -> dict[_Identity, Entitlement]:
    """Of several ways to the same access, the one that lasts longest."""
    ways = defaultdict(list)
    for each in entitlements:
        if each.state not in (State.SUSPENDED, State.EXPIRED):
            ways[each.subject, each.access, each.detail, each.namespace].append(each)
    return {identity: max(each, key=_terms) for identity, each in ways.items()}


def _left_behind(before: Inventory, after: View) -> Iterator[Entitlement]:
    """Removing an object does not always revoke what it granted."""
    for definition in catalog.definitions():
        for obj in before.view.objects(definition.kind) if definition.leaves else ():
            if definition.leaves and not after.get(definition.kind, *key_of(obj)):
                with suppress(InvalidObjectError):
                    declared = definition.declaration(obj, before.view, before.now, before.settings)
                    yield from definition.leaves(declared)


def _role_changes(kept: Iterable[Entitlement], before: View, after: View) -> Iterator[Change]:
    """Editing a role changes the access of everyone who holds it."""

    @cache
    def edits(grant: Grant) -> list[tuple[Verdict, str]]:
        old, new = _rules(grant, before), _rules(grant, after)
        found: dict[Verdict, str] = {"added": _beyond(old, new), "removed": _beyond(new, old)}
        return [(verdict, text) for verdict, text in found.items() if text]

    for entitlement in kept:
        if entitlement.access.kind in (kinds.ROLE.name, kinds.CLUSTER_ROLE.name):
            _, location = entitlement.grant.role_location
            for verdict, text in edits(entitlement.grant._replace(namespace=location.namespace)):
                yield Change(verdict, replace(entitlement, detail=text))


def _rules(grant: Grant, view: View) -> list[Obj]:
    """An aggregated role's stored rules are from before the change, so its parts are read."""
    role = role_of(grant, view) or {}
    parts = parts_of(role, view) if role.get("aggregationRule") else [role]
    plain = [part for part in parts if not part.get("aggregationRule")]
    return [rule for part in plain for rule in part.get("rules") or ()]


def _beyond(held: list[Obj], wanted: list[Obj]) -> str:
    permissions = list(islice(uncovered(held, wanted), _MOST_PERMISSIONS + 1))
    more = ["and more"] if len(permissions) > _MOST_PERMISSIONS else []
    return ", ".join(describe(permissions[:_MOST_PERMISSIONS]) + more)

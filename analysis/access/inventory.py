"""All the access in a view: as it is now, and as it will be once the controller has acted."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from common import catalog
from common.entitlements import Entitlement, Ref, State, of_binding, ref_to
from common.findings import InvalidObjectError
from common.kube import kinds
from common.kube.objects import Obj, condition_of, dig
from common.kube.view import View
from common.ownership import owner_of
from common.rbac.roles import role_of
from common.settings import Settings

BINDING_KINDS = (kinds.CLUSTER_ROLE_BINDING, kinds.ROLE_BINDING)


@dataclass
class Inventory:
    view: View
    now: datetime
    settings: Settings
    problems: list[str] = field(default_factory=list)
    """Stored objects whose declarations could not be read."""

    def actual(self) -> list[Entitlement]:
        """Every subject of every binding, explained where a resource declares it, and the rest."""
        bound = {_identity(each): each for each in self._bound()}
        found, explained = [], set()
        for source, each in self.declared():
            explained.add(_identity(each))
            found.append(replace(each, state=self._state(source, each, _identity(each) in bound)))
        found += [each for identity, each in bound.items() if identity not in explained]
        return [*found, *self._unmanaged()]

    def settled(self) -> list[Entitlement]:
        """What is declared, in place of whatever the controller has made of it so far."""
        found = [each for _, each in self.declared()]
        ours = {each.binding for each in found}
        found += [each for each in self._bound() if not each.via and each.binding not in ours]
        return found + [each for each in self._unmanaged() if not each.was_ours]

    def declared(self) -> Iterator[tuple[Obj, Entitlement]]:
        """What the objects of the catalog's kinds grant, each with its object."""
        for definition in catalog.definitions():
            for obj in self.view.objects(definition.kind) if definition.grants else ():
                try:
                    granted = definition.entitlements(obj, self.view, self.now, self.settings)
                except InvalidObjectError as error:
                    self.problems.append(f"{ref_to(obj)} cannot be read: {error}")
                else:
                    yield from ((obj, each) for each in granted)

    def _bound(self) -> Iterator[Entitlement]:
        """One of ours that no declaration goes on to explain is stale."""
        for kind in BINDING_KINDS:
            for binding in self.view.objects(kind):
                if owner := owner_of(binding):
                    for each in of_binding(binding, Ref(owner.kind, *owner.key)):
                        yield replace(each, state=State.STALE)
                else:
                    yield from of_binding(binding)

    def _unmanaged(self) -> Iterator[Entitlement]:
        for definition in catalog.definitions():
            yield from definition.unmanaged(self.view) if definition.unmanaged else ()

    def _state(self, source: Obj, declared: Entitlement, is_bound: bool) -> State:
        if declared.state is not State.ACTIVE:
            return State.STALE if is_bound else declared.state
        if declared.in_aws:
            in_force = _is_ready(source)
        else:
            in_force = not declared.binding or (
                is_bound and bool(role_of(declared.grant, self.view))
            )
        return State.ACTIVE if in_force else State.PENDING


def _is_ready(obj: Obj) -> bool:
    ready, generation = condition_of(obj, "Ready") or {}, dig(obj, "metadata", "generation")
    return (
        ready.get("status") == "True" and ready.get("observedGeneration", generation) == generation
    )


def _identity(entitlement: Entitlement) -> tuple[object, ...]:
    return entitlement.subject, entitlement.access, entitlement.binding

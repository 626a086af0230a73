"""The resources that admission has not sealed, and what each would grant once it has."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from analysis.queries.items import Item, in_order
from analysis.sources.inventory import Inventory
from common import catalog, seal_migration, seals
from common.access.grants import State
from common.access.refs import Ref, ref_to
from common.definition import Definition, Sealing
from common.kube import kinds
from common.kube.objects import Obj, annotations_of, condition_of, is_terminating, uid_of
from common.kube.view import View
from common.seals import Keys
from common.settings import Switch


class Unsealed(NamedTuple):
    definition: Definition
    obj: Obj
    why: str

    @property
    def ref(self) -> Ref:
        return ref_to(self.obj)


def unsealed_in(view: View, keys: Keys, families: frozenset[Switch]) -> Iterator[Unsealed]:
    """A request or a decision is left out, since it cannot be sealed afterwards."""
    left = seal_migration.left_out(view.objects(kinds.LEASE))
    for definition in catalog.definitions():
        sealing = definition.admission.sealing
        if definition.switch in families and sealing in (Sealing.BY_DEFAULT, Sealing.ALWAYS):
            for obj in view.objects(definition.kind):
                if not (is_terminating(obj) or seals.is_sealed(definition, obj, keys)):
                    yield Unsealed(definition, obj, _why(obj, left))


def would_grant(inventory: Inventory) -> dict[Ref, list[Item]]:
    """By resource, the grants that pass through it, and those that it only holds ready."""
    found: dict[Ref, list[Item]] = defaultdict(list)
    grants = [grant for _, grant in inventory.declared()]
    given = {(each.access, each.scope, each.via) for each in grants}
    for definition in catalog.definitions():
        for obj in inventory.view.objects(definition.kind) if definition.access.offers else ():
            offers = inventory.ask(definition, obj, lambda each: each.offers)
            ready = (each for each in offers if (each.access, each.scope, each.via) not in given)
            grants += (each._replace(state=State.PENDING) for each in ready)
    for grant in grants:
        for step in grant.via:
            if isinstance(step, Ref):
                found[step].append(Item(grant))
    return {ref: in_order(items) for ref, items in found.items()}


def _why(obj: Obj, left_out: dict[str, str]) -> str:
    told = condition_of(obj, seals.CONDITION) or {}
    if told.get("reason") == seals.NOT_MIGRATED:
        return f"the upgrade did not seal it: {seals.why_not_migrated(told.get('message', ''))}"
    if why := left_out.get(uid_of(obj)):
        return f"the upgrade did not seal it: {why}"
    if seals.seal_of(obj):
        return "its seal does not fit: it was changed without admission, or the key is a new one"
    if annotations_of(obj).get(seals.SEAL_ANNOTATION) == seals.RENEW:
        return "it asked for a seal while the hooks were away"
    return "it was stored without admission"

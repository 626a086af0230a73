"""Inventories of files: alone, against other files, or on top of a cluster."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from analysis.check.aggregation import aggregating
from analysis.check.engine import Engine, Entry
from analysis.check.report import misnamed_in
from analysis.check.types import OF_ACCESS, READ
from analysis.check.view import FileView
from analysis.files.document import Locations
from analysis.files.read import Manifests
from analysis.sources import omissions
from analysis.sources.history.replay import Replay
from analysis.sources.inventory import Inventory
from analysis.sources.layout import layout_of
from analysis.sources.unread import sift
from common.access.unknowns import Unknown
from common.errors import UsageError
from common.findings import Severity
from common.kube.view import View
from common.settings import Settings, WebhookSettings
from common.text import enumerate_some, printable, quote
from common.times import now

_ASSUMED = "default"


@dataclass
class Sources:
    """What a question is put to."""

    clusters: dict[str, list[Inventory]]
    """By name; a lone cluster has the name "". For a comparison, each has a before and an after."""
    of_files: list[Unknown] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """What was assumed, in whole sentences."""
    replay: Replay | None = None
    """For a question about a period: what became of the one cluster."""

    @classmethod
    def of(cls, inventory: Inventory) -> "Sources":
        return cls({"": [inventory]})

    @property
    def inventories(self) -> list[Inventory]:
        return [each for sides in self.clusters.values() for each in sides]

    def unknowns_with(self, more: Mapping[str, Iterable[Unknown]]) -> list[Unknown]:
        """Complete once the inventories have been asked. In a fleet, each names its clusters."""
        places: dict[Unknown, dict[str, None]] = {each: {} for each in self.of_files}
        for name, sides in self.clusters.items():
            for each in (*(e for side in sides for e in side.unknowns), *more.get(name, ())):
                places.setdefault(each, {})[name] = None
        return [
            each._replace(what=f"{each.what} (in {enumerate_some(list(names))})")
            if any(names)
            else each
            for each, names in places.items()
        ]


def from_files(manifests: Manifests, settings: Settings, namespace: str | None) -> Sources:
    """`namespace` is for objects that name none. None stands for "default", with a remark."""
    manifests, unread = sift(manifests)
    passed_over = list(omissions.of_files(manifests, (each for each in unread if each.is_likely)))
    if not _has_objects(manifests):
        cause = passed_over[0] if passed_over else "check the paths"
        raise UsageError(printable(f"no Kubernetes object could be read; {cause}"))
    home = namespace or _ASSUMED
    layout = layout_of([manifests], home)
    clusters = {name: [_applied(part, settings, home)] for name, (part,) in layout.clusters.items()}
    return _sources(clusters, [*passed_over, *layout.unknowns], manifests, namespace)


def against_files(
    base: Manifests, head: Manifests, settings: Settings, namespace: str | None
) -> Sources:
    """What is not understood is named only if it differs."""
    sides, home, clusters = (sift(base), sift(head)), namespace or _ASSUMED, {}
    if not any(unread or _has_objects(side) for side, unread in sides):
        raise UsageError("no Kubernetes object could be read on either side; check the paths")
    (base, _), (head, _) = sides
    layout = layout_of([base, head], home)
    for name, (old, new) in layout.clusters.items():
        before = _as_merged(old, settings, home)
        clusters[name] = [before, _applied(new, settings, home, before.view)]
    found = _sources(clusters, [*omissions.of_changes(*sides), *layout.unknowns], head, namespace)
    found.remarks = found.remarks or ([] if namespace else assumptions(base))
    return found


def against_cluster(cluster: Inventory, manifests: Manifests, namespace: str | None) -> Sources:
    """What is not understood cannot be compared, so all of it counts as a change."""
    (manifests, unread), home = sift(manifests), namespace or _ASSUMED
    # A generator that failed leaves an empty file, which must not pass for "no change".
    if not (unread or _has_objects(manifests)):
        raise UsageError("no Kubernetes object could be read; check the paths")
    layout = layout_of([manifests], home)
    (part,), *others = layout.clusters.values()
    if others:
        raise UsageError(
            f"the folders {enumerate_some(list(layout.clusters))} define the same objects, so they "
            "are for different clusters; name this cluster's, or compare all with --base"
        )
    after = _applied(part, cluster.settings, home, cluster.view, on_top=True)
    after.runtime = cluster.runtime.with_added(after.runtime)
    after.eks, after.iam, after.directory = cluster.eks, cluster.iam, cluster.directory
    passed_over = [each._replace(is_change=True) for each in omissions.of_files(manifests, unread)]
    return _sources({"": [cluster, after]}, [*passed_over, *layout.unknowns], manifests, namespace)


def _has_objects(manifests: Manifests) -> bool:
    return any(each.body.get("kind") for each in manifests.documents)


def _sources(
    clusters: dict[str, list[Inventory]],
    passed_over: list[Unknown],
    head: Manifests,
    namespace: str | None,
) -> Sources:
    misnamed = (Unknown(each.location, each.text, is_fault=True) for each in misnamed_in(head))
    return Sources(clusters, [*passed_over, *misnamed], [] if namespace else assumptions(head))


def assumptions(manifests: Manifests, namespace: str = _ASSUMED) -> list[str]:
    """Where the objects that name no namespace were put, if the user did not say."""
    kinds = (each.kind for each in manifests.documents if not each.key.namespace)
    number = sum(kind in OF_ACCESS and kind.namespaced for kind in kinds if kind)
    where, is_ours = f"taken to be in {quote(namespace)}", namespace == _ASSUMED
    if number == 1:
        return [f"1 object names no namespace, and was {where}" + "; name one with -n" * is_ours]
    several = f"{number} objects name no namespace, and were {where}"
    return [several + "; name theirs with -n" * is_ours] if number else []


def _applied(
    manifests: Manifests,
    settings: Settings,
    namespace: str,
    before: View | None = None,
    *,
    on_top: bool = False,
) -> Inventory:
    """An object that the cluster would refuse is passed over, and stays as it was `before`."""
    cluster = before if on_top else None
    view = FileView(cluster)
    engine = Engine(view, _without_quotas(settings), now(), namespace, cluster)
    entries = engine.load(manifests.documents, before)
    engine.validate(entries)
    inventory = _inventory(view, manifests, settings, namespace, is_of_files=not on_top)
    refused = []
    for entry in entries:
        if entry.findings and (refusal := next(_refusals(entry), None)):
            inventory.unknowns.append(refusal)
            # One that only breaks a guardrail may be stored already, and keeps what that leaves it.
            refused += (
                [entry] if any(e.severity is Severity.INVALID for e in entry.findings) else []
            )
        elif before and _changes_role(entry, before):
            why = "its roleRef changes, which kubectl refuses; it is counted as if replaced"
            inventory.unknowns.append(Unknown(entry.document.location, why))
    _undo(refused, view, before)
    return inventory


def _as_merged(manifests: Manifests, settings: Settings, namespace: str) -> Inventory:
    """No rule is run, so that a change which mends the base can be compared with it."""
    view = FileView()
    entries = Engine(view, _without_quotas(settings), now(), namespace).load(manifests.documents)
    _undo([entry for entry in entries if not entry.is_sound], view, None)
    return _inventory(view, manifests, settings, namespace, is_of_files=True)


def _inventory(
    view: View, manifests: Manifests, settings: Settings, namespace: str, *, is_of_files: bool
) -> Inventory:
    inventory = Inventory(view, now(), settings, is_of_files=is_of_files)
    inventory.locations = Locations(manifests.documents, namespace)
    inventory.is_rendered = manifests.is_rendered
    others = (each.body for each in manifests.documents if each.kind not in READ)
    inventory.runtime.add(others, namespace)
    return inventory


def _refusals(entry: Entry) -> Iterator[Unknown]:
    for note in entry.notes():
        if note.finding.refuses:
            yield Unknown(note.location, note.text, is_fault=True)


def _undo(entries: list[Entry], view: FileView, before: View | None) -> None:
    before = before or FileView()
    with aggregating(view):
        for entry in entries:
            if stored := before.get(entry.kind, *entry.key):
                view.add(entry.kind, stored)
            else:
                view.store(entry.kind).remove(entry.key)


def _changes_role(entry: Entry, before: View) -> bool:
    stored = before.get(entry.kind, *entry.key) if "roleRef" in entry.obj else None
    old, new = (stored or entry.obj).get("roleRef", {}), entry.obj.get("roleRef", {})
    return old != new and any(old.get(each) != new.get(each) for each in ("kind", "name"))


def _without_quotas(settings: Settings) -> WebhookSettings:
    """An installation may have raised any quota, so judging them is left to `check`."""
    return replace(
        WebhookSettings(**vars(settings)),
        max_consumer_namespaces=sys.maxsize,
        max_trust_policy_size=sys.maxsize,
        max_managed_policies=sys.maxsize,
    )

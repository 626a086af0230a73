"""Takes documents through the API server's steps: decoding, defaults, schema and rules."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

import orjson

from analysis.check import builtin, types
from analysis.check.aggregation import aggregating
from analysis.check.apply import applied, remembering
from analysis.check.view import FileView, with_name_label
from analysis.files.document import Document, Note
from analysis.files.parse import RENDER_FIRST
from common.definition import Provenance
from common.findings import Finding, warning
from common.kube import kinds
from common.kube.kinds import Kind
from common.kube.objects import Key, Obj, new_object
from common.kube.store import encode
from common.kube.view import Snapshot, View
from common.settings import WebhookSettings
from webhook.rule import Context, Operation, Request
from webhook.warnings import without_accepted

if TYPE_CHECKING:
    from webhook.admission import Admission


@dataclass(slots=True)
class Entry:
    """A document of a kind that is read."""

    document: Document
    kind: Kind
    key: Key
    wanted: Obj
    """The file's object, in its namespace."""
    obj: Obj
    """As it would be stored."""
    findings: Sequence[Finding] = ()
    is_sound: bool = True
    """Whether the API server can take it, which rules and grant functions count on."""
    old: Obj | None = None

    @property
    def request(self) -> Request:
        """A new one each time, so that the parsed spec which a request remembers is let go."""
        return Request(
            kind=self.kind,
            operation=Operation.UPDATE if self.old else Operation.CREATE,
            namespace=self.key.namespace,
            name=self.key.name,
            obj=self.obj,
            old=self.old,
        )

    def add(self, findings: Iterable[Finding]) -> None:
        self.findings = [*self.findings, *findings]

    def reject_for(self, faults: Iterable[Finding]) -> None:
        for fault in faults:
            self.add([fault])
            self.is_sound = False

    def notes(self) -> Iterator[Note]:
        for finding in self.findings:
            _, value = self.document.find(finding.field)
            if finding.refuses and isinstance(value, str) and ("{{" in value or "${" in value):
                finding = replace(finding, fix=f"if this is a template, {RENDER_FIRST}")
            yield self.document.note(finding)


class Engine:
    """Applies documents to a view, all at once: their order in the files changes nothing."""

    def __init__(
        self,
        view: FileView,
        settings: WebhookSettings,
        now: datetime,
        namespace: str,
        stored: View | None = None,
    ) -> None:
        """`namespace` is for objects that name none. What `stored` has is updated, not created."""
        self._view = view
        self._context = Context(view=view, settings=settings, now=now)
        self._namespace = namespace
        self._stored = stored

    @cached_property
    def _admission(self) -> "Admission":
        # Slow to import, and plain RBAC has no use for it.
        from webhook.admission import Admission

        return Admission(self._context.settings)

    def judges(self, kind: Kind) -> bool:
        """Of another project's kind we know only the little that a rule of ours looks at."""
        definition = types.DEFINED.get(kind)
        return definition is not None and (
            definition.shipping.provenance is not Provenance.STAND_IN
            or self._admission.covers(kind)
        )

    def load(self, documents: Iterable[Document], replacing: View | None = None) -> list[Entry]:
        """Put the objects into the view as they would be stored.

        What `replacing` has gets the defaults of an update, and is still judged as a whole.
        """
        entries = [self._decode(each, each.kind) for each in documents if each.kind in types.READ]
        custom = [entry for entry in entries if entry.kind.custom]
        # A default may depend on another object, so all are in view before any is defaulted.
        with aggregating(self._view):
            self._publish(entries)
        for entry in custom:
            replaced = replacing.get(entry.kind, *entry.key) if replacing else None
            self._default(entry, entry.old or replaced)
        self._publish(custom)
        return entries

    def validate(self, entries: Iterable[Entry]) -> None:
        first: dict[tuple[Kind, Key], Document] = {}
        for entry in entries:
            if not (entry.kind.custom and self.judges(entry.kind)):
                continue
            if entry.is_sound:
                self._validate(entry)
            other = first.setdefault((entry.kind, entry.key), entry.document)
            if entry.key.name and other is not entry.document:
                problem = f"the object is also defined at {other.location}"
                fix = "keep one, since the later replaces the earlier"
                twice = warning("metadata.name", problem, fix, code="defined-twice")
                entry.add(without_accepted([twice], entry.obj))

    def _decode(self, document: Document, kind: Kind) -> Entry:
        body, key = document.body, document.key_in(self._namespace)
        entry = Entry(document, kind, key, body, body)
        # Most of a large input is RBAC that is stored just as it is written.
        is_as_stored = not kind.custom and key is document.key and key.name and "status" not in body
        if not (is_as_stored and types.shape_of(kind).fits(body)):
            self._decode_fully(entry)
        if entry.is_sound and self._stored and (old := self._stored.get(kind, *key)):
            entry.obj, entry.old = applied(old, entry.wanted), old
        if entry.is_sound and not kind.custom:
            entry.reject_for(builtin.check_rbac(kind, entry.obj))
        return entry

    def _decode_fully(self, entry: Entry) -> None:
        kind, shape = entry.kind, types.shape_of(entry.kind)
        # What a file says of the status is never stored, but its field names are checked.
        wanted, entry.findings = shape.decode(entry.wanted)
        entry.wanted = entry.obj = wanted
        wanted.pop("status", None)
        wanted.setdefault("metadata", {})
        if kind in types.DEFINED:
            entry.add(types.check_version(types.DEFINED[kind], wanted))
        faults = list(shape.check(wanted))
        # A missing field is the one fault that a default can mend.
        if any(not kind.custom or _is_beyond_defaults(each) for each in faults):
            entry.reject_for(faults)
        else:
            wanted["metadata"].pop("namespace", None)
            wanted["metadata"] |= {"namespace": entry.key.namespace} if kind.namespaced else {}

    def _default(self, entry: Entry, old: Obj | None) -> None:
        if entry.is_sound:
            shape = types.shape_of(entry.kind)
            # Only after the merge, or a default would override what someone set by hand.
            entry.obj = shape.defaulted(entry.obj)
            if entry.kind in types.DEFINED:
                entry.obj = self._admission.mutate(replace(entry, old=old).request, self._context)
            entry.reject_for(shape.check(entry.obj))
            # With sorted keys, as from a cluster, since some are shown as text.
            entry.obj = orjson.loads(encode(entry.obj))

    def _validate(self, entry: Entry) -> None:
        found = self._admission.validate(entry.request, self._context)
        # A rule knows more about a field than the API server's general test does.
        refused = {finding.field for finding in found if finding.refuses}
        general = builtin.check_metadata(entry.obj)
        entry.add([finding for finding in general if finding.field not in refused] + found)

    def _publish(self, entries: Iterable[Entry]) -> None:
        """One that is not sound goes in by name alone, so that what refers to it is not blamed."""
        by_kind: dict[Kind, dict[Key, Obj]] = defaultdict(dict)
        for entry in entries:
            kind, key = entry.kind, entry.key
            obj = entry.obj if entry.is_sound else new_object(kind, *key)
            if key.name:
                by_kind[kind][key] = with_name_label(obj) if kind is kinds.NAMESPACE else obj
        for kind, objects in by_kind.items():
            self._view.add_all(kind, objects)


def _is_beyond_defaults(fault: Finding) -> bool:
    return fault.problem != "is required" or "metadata" in fault.field


def as_stored(entries: Iterable[Entry]) -> Snapshot:
    """A cluster to which the sound entries were applied."""
    return Snapshot(remembering(entry.obj, entry.wanted) for entry in entries if entry.is_sound)

"""Takes documents through the API server's steps: decoding, defaults, schema and rules."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from analysis.check import builtin, types
from analysis.check.apply import applied, remembering
from analysis.check.view import FileView, with_name_label
from analysis.files.document import Document, Note
from analysis.files.parse import RENDER_FIRST
from common.definition import Provenance
from common.findings import Finding, warning
from common.kube import kinds
from common.kube.kinds import Kind
from common.kube.objects import Key, Obj, dig, key_of, new_object
from common.kube.view import Snapshot, View
from common.settings import WebhookSettings
from webhook.admission import Admission
from webhook.rule import Context, Operation, Request
from webhook.warnings import without_accepted


@dataclass(slots=True)
class Entry:
    """A document of a kind that is read."""

    document: Document
    wanted: Obj
    """The file's object, in its namespace."""
    request: Request
    findings: list[Finding] = field(default_factory=list)
    is_sound: bool = True
    """Whether it fits its schema, which rules and grant functions count on."""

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
        self._admission = Admission(settings)
        self._context = Context(view=view, settings=settings, now=now)
        self._namespace = namespace
        self._stored = stored or Snapshot()

    def judges(self, kind: Kind) -> bool:
        """Of another project's kind we know only the little that a rule of ours looks at."""
        definition = types.DEFINED.get(kind)
        return definition is not None and (
            definition.provenance is not Provenance.STAND_IN or self._admission.covers(kind)
        )

    def load(self, documents: Iterable[Document]) -> list[Entry]:
        """Put the objects into the view as they would be stored."""
        entries = [
            self._decode(document, kind)
            for document in documents
            if (kind := types.kind_of(document.body))
        ]
        # A default may depend on another object, so all are in view before any is defaulted.
        for entry in entries:
            self._publish(entry)
        for entry in entries:
            self._default(entry)
        for entry in entries:
            self._publish(entry)
        return entries

    def validate(self, entries: Iterable[Entry]) -> None:
        first: dict[tuple[Kind, str, str], Document] = {}
        for entry in entries:
            request = entry.request
            if not self.judges(request.kind):
                continue
            if entry.is_sound:
                self._validate(entry)
            key = (request.kind, request.namespace, request.name)
            if (
                request.name
                and (other := first.setdefault(key, entry.document)) is not entry.document
            ):
                problem = f"the object is also defined at {other.location}"
                fix = "keep one, since the later replaces the earlier"
                twice = warning("metadata.name", problem, fix, code="defined-twice")
                entry.findings += without_accepted([twice], request.obj)

    def _decode(self, document: Document, kind: Kind) -> Entry:
        shape = types.shape_of(kind)
        # What a file says of the status is never stored, but its field names are checked.
        wanted, findings = shape.decode(document.body)
        wanted.pop("status", None)
        wanted.setdefault("metadata", {})
        faults = list(shape.check(wanted))
        if kind in types.DEFINED:
            findings += types.check_version(types.DEFINED[kind], wanted)
        namespace, name = (str(dig(wanted, "metadata", each) or "") for each in Key._fields)
        namespace = (namespace or self._namespace) if kind.namespaced else ""
        request = Request(
            kind=kind, operation=Operation.CREATE, namespace=namespace, name=name, obj=wanted
        )
        # A missing field is the one fault that a default can mend.
        if any(fault.problem != "is required" or "metadata" in fault.field for fault in faults):
            return Entry(document, wanted, request, findings + faults, is_sound=False)
        wanted["metadata"].pop("namespace", None)
        wanted["metadata"] |= {"namespace": namespace} if namespace else {}
        if old := self._stored.get(kind, namespace, name):
            merged = applied(old, wanted)
            request = replace(request, operation=Operation.UPDATE, obj=merged, old=old)
        return Entry(document, wanted, request, findings)

    def _default(self, entry: Entry) -> None:
        if entry.is_sound:
            shape = types.shape_of(entry.request.kind)
            # Only after the merge, or a default would override what someone set by hand.
            request = replace(entry.request, obj=shape.defaulted(entry.request.obj))
            entry.request = replace(request, obj=self._admission.mutate(request, self._context))
            faults = list(shape.check(entry.request.obj))
            entry.findings += faults
            entry.is_sound = not faults

    def _validate(self, entry: Entry) -> None:
        # On a copy, so that the parsed spec which a request remembers is let go.
        found = self._admission.validate(replace(entry.request), self._context)
        # A rule knows more about a field than the API server's general test does.
        refused = {finding.field for finding in found if finding.refuses}
        general = builtin.check_metadata(entry.request.obj)
        entry.findings += [finding for finding in general if finding.field not in refused] + found

    def _publish(self, entry: Entry) -> None:
        """One that is not sound goes in by name alone, so that what refers to it is not blamed."""
        request = entry.request
        obj = request.obj
        if not entry.is_sound:
            obj = new_object(request.kind, request.namespace, request.name)
        if key_of(obj).name:
            is_namespace = request.kind == kinds.NAMESPACE
            self._view.add(request.kind, with_name_label(obj) if is_namespace else obj)


def as_stored(entries: Iterable[Entry]) -> Snapshot:
    """A cluster to which the sound entries were applied."""
    return Snapshot(
        remembering(entry.request.obj, entry.wanted) for entry in entries if entry.is_sound
    )

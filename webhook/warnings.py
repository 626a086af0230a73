"""Warnings that several kinds give."""

from collections.abc import Iterable, Iterator, Sequence

from common.findings import Finding, warning
from common.kube.kinds import Kind
from common.kube.objects import Obj, annotations_of
from common.kube.view import View
from common.text import did_you_mean, quote, split

MANY_BINDINGS = 1000
_ACCEPT_ANNOTATION = "grantkeeper.dev/accept"


def without_accepted(findings: Iterable[Finding], obj: Obj) -> list[Finding]:
    """Only a warning has a code, so no error can be accepted."""
    accepted = split(annotations_of(obj).get(_ACCEPT_ANNOTATION, ""))
    return [each for each in findings if each.code not in accepted]


def warn_if_missing(
    view: View, field: str, kind: Kind, namespace: str, name: str
) -> Iterator[Finding]:
    """Only a warning, since GitOps applies objects in any order."""
    if view.lacks(kind, namespace, name):
        where = f" in namespace {quote(namespace)}" if namespace else ""
        fix = did_you_mean(
            name, view.suggestions(kind, namespace), "create it, or correct the name"
        )
        yield warning(
            field, f"{kind.name} {quote(name)} does not exist{where}", fix, code="missing"
        )


def warn_about_duplicates(field: str, entries: Sequence[object]) -> Iterator[Finding]:
    for position, entry in enumerate(entries):
        if (first := entries.index(entry)) < position:
            yield warning(
                f"{field}[{position}]",
                f"repeats entry {first}",
                "remove one of them",
                code="duplicate",
            )


def warn_about_size(bindings: int) -> Iterator[Finding]:
    if bindings > MANY_BINDINGS:
        yield warning(
            "spec",
            f"this makes over {MANY_BINDINGS:,} bindings, which are slow to grant and to revoke",
            "narrow it, or grant cluster-wide what is meant for every namespace",
            code="many-bindings",
        )

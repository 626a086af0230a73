"""Warnings that several kinds give."""

from collections.abc import Iterator, Sequence

from common.findings import Finding, warning
from common.kube.kinds import Kind
from common.kube.view import View
from common.text import did_you_mean, quote

MANY_BINDINGS = 1000


def warn_if_missing(
    view: View, field: str, kind: Kind, namespace: str, name: str
) -> Iterator[Finding]:
    """Only a warning, since GitOps applies objects in any order."""
    if view.lacks(kind, namespace, name):
        where = f" in namespace {quote(namespace)}" if namespace else ""
        fix = did_you_mean(name, view.names(kind, namespace), "create it, or correct the name")
        yield warning(field, f"{kind.name} {quote(name)} does not exist{where}", fix)


def warn_about_duplicates(field: str, entries: Sequence[object]) -> Iterator[Finding]:
    for position, entry in enumerate(entries):
        if (first := entries.index(entry)) < position:
            yield warning(f"{field}[{position}]", f"repeats entry {first}", "remove one of them")


def warn_about_size(bindings: int) -> Iterator[Finding]:
    if bindings > MANY_BINDINGS:
        yield warning(
            "spec",
            f"this makes over {MANY_BINDINGS:,} bindings, which are slow to grant and to revoke",
            "narrow it, or grant cluster-wide what is meant for every namespace",
        )

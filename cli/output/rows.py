"""Entitlements and changes as rows of a table, and as JSON."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence

from analysis.access.changes import Change, Verdict
from cli.output import table
from common.entitlements import Entitlement, Ref, State
from common.kube.objects import Obj
from common.times import format_time

HEADER = ("Subject", "Access", "Where", "Via", "Until", "State")
CHANGE_HEADER = ("", "Subject", "Access", "Where", "Via", "Until")

# GitHub refuses a comment of over 65,536 characters.
_LONGEST_COMMENT = 60_000
_SIGNS: dict[Verdict, str] = {"added": "+", "removed": "-", "changed": "~"}


def access_of(entitlement: Entitlement) -> str:
    kind, _, name = entitlement.access
    # AWS's own policies go by their names, as they do in an IRSA.
    text = f"{kind} {name.partition(':iam::aws:policy/')[2] or name}"
    return f"{text} ({entitlement.detail})" if entitlement.detail else text


def where(entitlement: Entitlement) -> str:
    return "AWS" if entitlement.in_aws else entitlement.namespace or "cluster-wide"


def _until(entitlement: Entitlement) -> str:
    return format_time(entitlement.until) if entitlement.until else "-"


def row(entitlement: Entitlement, *, whole_chain: bool = False) -> list[str]:
    """The name of a binding that we generated says nothing that its resource does not."""
    steps = entitlement.chain if whole_chain else entitlement.via
    if not whole_chain and (not steps or steps[-1].kind == "Group"):
        steps = entitlement.chain
    via = " > ".join(map(str, steps)) or "annotation"
    cells = [
        str(entitlement.subject),
        access_of(entitlement),
        where(entitlement),
        via,
        _until(entitlement),
    ]
    return [*cells, entitlement.state]


def change_row(change: Change) -> list[str]:
    *cells, until, state = row(change.entitlement)
    if change.before and change.before.until != change.entitlement.until:
        was = format_time(change.before.until) if change.before.until else "no end"
        until = f"{until if change.entitlement.until else 'no end'} (was {was})"
    elif change.before and state == State.UNMANAGED:
        until = "stays in AWS, as cleanup is false"
    return [_SIGNS[change.verdict], *cells, until]


def summary(changes: Sequence[Change]) -> str:
    if not changes:
        return "No change in access."
    counts = Counter(change.verdict for change in changes)
    return f"Access: {', '.join(f'{counts[verdict]} {verdict}' for verdict in _SIGNS)}."


def as_comment(changes: Sequence[Change]) -> str:
    """Markdown. What is added comes first, since that is what a reviewer must not miss."""
    if not changes:
        return summary(changes)
    ordered = sorted(changes, key=lambda change: change.verdict)
    lines = table.as_markdown(CHANGE_HEADER, [change_row(each) for each in ordered]).split("\n")
    room = _LONGEST_COMMENT
    shown: list[str] = []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            shown += [
                "",
                f"{len(lines) - len(shown)} more do not fit here; `-o json` has them all.",
            ]
            break
        shown.append(line)
    return "\n".join([f"**{summary(changes)}**", "", *shown])


def entitlements_as_json(entitlements: Iterable[Entitlement]) -> str:
    return json.dumps({"items": [_entitlement(each) for each in entitlements]}, indent=2)


def changes_as_json(changes: Sequence[Change]) -> str:
    grouped: dict[str, list[Obj]] = {verdict: [] for verdict in _SIGNS}
    for change in changes:
        before = {"before": _entitlement(change.before)} if change.before else {}
        grouped[change.verdict].append(_entitlement(change.entitlement) | before)
    return json.dumps(grouped, indent=2)


def _entitlement(entitlement: Entitlement) -> Obj:
    return {
        "subject": _ref(entitlement.subject),
        "system": "aws" if entitlement.in_aws else "kubernetes",
        "access": _ref(entitlement.access),
        "detail": entitlement.detail or None,
        "namespace": entitlement.namespace or None,
        "via": [_ref(step) for step in entitlement.chain],
        "until": format_time(entitlement.until) if entitlement.until else None,
        "state": entitlement.state,
    }


def _ref(ref: Ref) -> Obj:
    return {key: value for key, value in ref._asdict().items() if value}

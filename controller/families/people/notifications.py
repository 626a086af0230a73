"""What is posted about a request. `text` is for Slack and Mattermost, and the rest for programs."""

import re

from common.families.people.request_models import FINISHED, AccessRequestSpec, Phase, Record
from common.kube.objects import Key, Obj
from common.text import enumerate_some, printable

REQUESTED, STARTED, ENDED = "requested", "started", "finished"

_LOOKALIKES = str.maketrans("`<>", "'\u2039\u203a")
# Even inside code, Slack makes a link of what looks like an address.
_STARTS_A_LINK = re.compile(r"[@#]|[.:](?=[\w/])")


def steps_of(record: Record) -> list[str]:
    """Those that have happened, in order."""
    happened = {
        REQUESTED: bool(record.phase and record.approvals),
        STARTED: bool(record.started_at and record.grants),
        ENDED: record.phase in FINISHED,
    }
    return [step for step, has in happened.items() if has]


def message_for(step: str, key: Key, spec: AccessRequestSpec, record: Record) -> Obj:
    command = f"grantkeeper approve {key.name} -n {key.namespace}"
    waits = step == REQUESTED and record.phase == Phase.PENDING
    lines = [_headline(step, key, spec, record), f"Reason: {_code(record.reason)}"]
    lines += [f"To approve: `{command}`"] if waits else []
    if step == ENDED and record.left_behind:
        lines.append(f"Left behind: {enumerate_some([*map(_code, record.left_behind)], 10)}")
    facts = record.model_dump(mode="json", by_alias=True, exclude={"bound_before", "notify"})
    return {
        "text": "\n".join(lines),
        "step": step,
        "request": key.name,
        "namespace": key.namespace,
        "policy": spec.policy,
        "breakGlass": not record.approvals,
        "command": command if waits else None,
        **facts,
    }


def _headline(step: str, key: Key, spec: AccessRequestSpec, record: Record) -> str:
    who, name = _code(record.requester), f"`{key}`"
    roles = (each.grant for each in (spec.grants if step == REQUESTED else record.grants))
    what = enumerate_some([_code(f"{e.role} in {e.namespace or 'every namespace'}") for e in roles])
    if step == REQUESTED:
        return f"{who} asks for {what} for {_code(spec.duration)}, in the request {name}."
    if step == ENDED:
        return f"The request {name} of {who} is {record.phase}: {_code(record.end_reason)}."
    approvers = [_code(e.decider.username) for e in record.decisions if e.verdict == "Approve"]
    if not record.approvals:
        return f"BREAK-GLASS: {who} took {what} until {record.ends_at}, in the request {name}."
    consent = f"approved by {enumerate_some(approvers)}"
    return f"{who} holds {what} until {record.ends_at}, in the request {name}, {consent}."


def _code(text: str) -> str:
    """Users' text, in which no mention, link or markup takes effect."""
    inert = _STARTS_A_LINK.sub("\\g<0>\u200b", printable(text).translate(_LOOKALIKES))
    return f"`{inert}`"

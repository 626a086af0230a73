"""How AccessGuardrails bear on a write that adds something."""

from collections.abc import Callable, Sequence

from common.families.people import guardrails
from common.families.people.access_guardrail import ACCESS_GUARDRAIL, AccessGuardrailSpec
from common.families.people.guardrails import Guardrail
from common.findings import Finding
from common.guardrails import Breach
from common.model import readable_spec
from webhook import sealing
from webhook.guard.authorizer import Authorizer
from webhook.guard.checks import AccessCheck, explain, judge
from webhook.guard.guardrails import refusal
from webhook.rule import Context, Request


def judge_within(
    request: Request,
    context: Context,
    checks: Sequence[AccessCheck],
    cause: str | None,
    is_delegable: Callable[[AccessCheck, Authorizer], bool],
) -> list[Finding]:
    """Each enforced guardrail must allow the whole object, and any other that does delegates it."""
    selecting = guardrails.selecting(context.view, request.namespace) if checks else []
    breaches = [list(each.breaches(request.spec, context.now)) for each in selecting]
    judged = list(zip(selecting, breaches, strict=True))

    def refuse(guardrail: Guardrail, breach: Breach) -> Finding:
        deed = next((e for e in checks if e.field == breach.field), checks[0]).describe()
        who = None if guardrail.spec.enforce else request.requester
        return explain(refusal(guardrail, breach, deed, who), cause)

    if refusals := [refuse(one, e) for one, found in judged if one.spec.enforce for e in found]:
        return refusals
    authorizer = Authorizer.of(request, context)
    if authorizer is None or not (refusals := judge(authorizer, checks, cause)):
        return refusals
    delegating = [pair for pair in judged if _delegates(pair[0], authorizer, context)]
    own = [each for each in checks if not (delegating and is_delegable(each, authorizer))]
    if len(own) == len(checks):
        return refusals
    closest, found = min(delegating, key=lambda pair: len(pair[1]))
    return [refuse(closest, each) for each in found] or judge(authorizer, own, cause)


def _delegates(guardrail: Guardrail, authorizer: Authorizer, context: Context) -> bool:
    """Read afresh, so that it delegates nothing once it is deleted or tightened."""
    live = None if guardrail.spec.enforce else authorizer.get(ACCESS_GUARDRAIL, "", guardrail.name)
    is_current = readable_spec(AccessGuardrailSpec, live) == guardrail.spec
    return live is not None and is_current and sealing.counts(live, context)

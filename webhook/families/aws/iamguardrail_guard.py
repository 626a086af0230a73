"""Who may write an IAMGuardrail: it delegates `escalate` on irsas, so it takes that."""

from common.families.aws.iamguardrail import IAMGuardrailSpec
from common.families.aws.models import IRSA
from common.findings import Finding
from webhook.guard.authorizer import Authorizer
from webhook.guard.checks import HasRights, escalate, judge
from webhook.guard.guardrails import applies_no_less_strictly
from webhook.guard.widening import keeps_spec
from webhook.rule import Context, Request


def guard_guardrail(request: Request[IAMGuardrailSpec], context: Context) -> list[Finding]:
    if keeps_spec(request):
        return []
    authorizer = Authorizer.of(request, context)
    new, old = request.spec, request.old_spec
    if authorizer is None or (old is not None and _only_tightens(old, new)):
        return []
    return judge(authorizer, [HasRights("spec", "delegate IAM roles", (escalate(IRSA),))])


def _only_tightens(old: IAMGuardrailSpec, new: IAMGuardrailSpec) -> bool:
    return (
        applies_no_less_strictly(old, new)
        and set(new.allowed_policies) <= set(old.allowed_policies)
        and set(new.allowed_accounts) <= set(old.allowed_accounts)
        and new.role_name_prefix.startswith(old.role_name_prefix)
        and old.permissions_boundary in ("", new.permissions_boundary)
        and _allows_inline(new) <= _allows_inline(old)
    )


def _allows_inline(spec: IAMGuardrailSpec) -> bool:
    return spec.allow_inline_policies and bool(spec.permissions_boundary)

"""What admission does alike for both kinds of guardrail."""

from collections.abc import Callable, Iterable, Iterator

from common import selectors
from common.findings import Finding, warning
from common.guardrails import Breach, GuardrailSpec
from common.kube.kinds import Kind
from common.kube.objects import Obj
from common.kube.view import View
from common.selectors import NAME_LABEL, keys_of
from common.text import count, enumerate_some, quote
from webhook.guard import wording
from webhook.guard.widening import selects_within
from webhook.rule import Requester


def refusal(guardrail: object, breach: Breach, deed: str, requester: Requester | None) -> Finding:
    """It advises no right, since any that would help would lift the guardrail.

    An enforced guardrail refuses with no requester.
    """
    fix = f"{breach.fix}, or ask an administrator to change the guardrail"
    return wording.refusal(breach.field, requester, deed, f"{guardrail} {breach.problem}", fix)


def applies_no_less_strictly(old: GuardrailSpec, new: GuardrailSpec) -> bool:
    before, after = old.namespace_selector, new.namespace_selector
    # A namespace that leaves an enforced guardrail is set free.
    still_enforced = new.enforce and (before == after or selects_within(before, after))
    return (
        (before == after or selects_within(after, before))
        and (still_enforced or not old.enforce)
        and new.revoke >= old.revoke
    )


def check_scope(spec: GuardrailSpec) -> Iterator[Finding]:
    field, keys = "spec.namespaceSelector", keys_of(spec.namespace_selector)
    yield from selectors.check(field, spec.namespace_selector)
    fix = f"select by {NAME_LABEL}"
    if not keys:
        problem = "is empty, and so selects every namespace"
        yield warning(field, problem, fix, code="every-namespace")
    elif others := [quote(key) for key in sorted(keys - {NAME_LABEL})]:
        problem = f"a namespace's owner may be able to change its label {enumerate_some(others)}"
        yield warning(field, problem, fix, code="changeable-label")
    if spec.revoke and not spec.enforce:
        problem = "has no effect on a guardrail that only delegates"
        yield warning("spec.revoke", problem, "set spec.enforce too", code="no-effect")


def warn_about_stored(
    spec: GuardrailSpec, view: View, kinds: Iterable[Kind], breaks: Callable[[Obj], bool]
) -> Iterator[Finding]:
    if not spec.enforce:
        return
    selected = selectors.select_namespaces(spec.namespace_selector, view)
    breaking = [
        f"{kind.name} {quote(key)}"
        for kind in kinds
        for namespace in selected
        for key in view.keys(kind, namespace)
        if (obj := view.get(kind, *key)) and breaks(obj)
    ]
    if breaking:
        effect = (
            "lose what goes beyond it" if spec.revoke else "keep what they have, and gain nothing"
        )
        yield warning(
            "spec",
            f"is broken by {count(len(breaking), 'stored object')}: {enumerate_some(breaking, 3)}",
            f"they {effect} until they are mended",
            code="guardrail-violated",
        )

"""The ways in which a live validating hook can let a write past the guard.

A platform may add them after the install: AKS gives every hook a namespaceSelector.
"""

from common.kube.objects import Obj
from common.selectors import passes
from common.text import quote

OWN_CONDITIONS = frozenset({"changes-what-is-judged", "does-more-than-suspend"})
"""The chart's own matchConditions, which skip only writes that grant nothing."""


def gap_in(hook: Obj) -> str | None:
    """Why any object at all may have been stored unjudged. It completes "hook NAME ..."."""
    if hook.get("failurePolicy") != "Fail":
        return "fails open"
    if hook.get("objectSelector"):
        # An author can store an object with the skipped labels, and then take them off.
        return "has an objectSelector, which an object's own labels can evade"
    for condition in hook.get("matchConditions") or ():
        if condition["name"] not in OWN_CONDITIONS:
            return f"has the added matchCondition {quote(condition['name'])}"
    return None


def skips_namespace(hook: Obj, labels: dict[str, str]) -> bool:
    selector = hook.get("namespaceSelector") or {}
    return not (
        (selector.get("matchLabels") or {}).items() <= labels.items()
        and all(
            passes(labels, test["key"], test["operator"], test.get("values") or ())
            for test in selector.get("matchExpressions") or ()
        )
    )

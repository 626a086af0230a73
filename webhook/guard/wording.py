"""How a refusal reads: what was asked, what is missing, and what to do."""

from collections.abc import Sequence
from itertools import islice

from common.findings import Finding, forbidden
from common.rbac.rules import ANY, Permission
from common.text import printable, quote, shorten
from webhook.guard.authorizer import Right
from webhook.guard.resolver import MOST_MISSING
from webhook.rule import Requester

ASK_FOR_IT = "ask an administrator to make this change, or to give you that right"

_MOST_PHRASES = 1
_MOST_TARGETS = 2
_MOST_VERBS = 4
_LONGEST_SUMMARY = 60


def refusal(
    field: str,
    requester: Requester | None,
    deed: str,
    missing: str,
    fix: str = ASK_FOR_IT,
) -> Finding:
    """With no requester, the refusal is for anyone."""
    who = f"{quote(requester.username)} may not" if requester else "nobody may"
    return forbidden(field, f"{who} {deed}", fix, cause=missing)


def lacks(rights: Sequence[Right]) -> str:
    """The rights share a namespace."""
    permissions = (each.permission._replace(group="") for each in rights)
    listed = " and ".join(f"{each.verb} on {each.target}" for each in permissions)
    return f"lacks {listed} {place(rights[0].namespace)}"


def summarise(permissions: Sequence[Permission]) -> str:
    """Such as `get/list on pods, secrets and delete on nodes`."""
    verbs_on: dict[str, dict[str, None]] = {}
    for each in permissions:
        verbs_on.setdefault(_target(each), {})[printable(each.verb)] = None
    targets: dict[str, list[str]] = {}
    for target, verbs in verbs_on.items():
        # The target says more than a fifth verb would.
        named = [*verbs] if len(verbs) <= _MOST_VERBS else [*islice(verbs, _MOST_VERBS - 1), "..."]
        targets.setdefault("/".join(named), []).append(target)
    shown = {key: some[:_MOST_TARGETS] for key, some in islice(targets.items(), _MOST_PHRASES)}
    listed = " and ".join(f"{key} on {', '.join(some)}" for key, some in shown.items())
    is_all = shown == targets and len(permissions) < MOST_MISSING
    return shorten(listed, _LONGEST_SUMMARY) + ("" if is_all else " and more")


def place(namespace: str) -> str:
    return f"in namespace {quote(namespace)}" if namespace else "cluster-wide"


def _target(permission: Permission) -> str:
    if permission.url == ANY:
        return "every URL"
    return "every resource" if permission[1:4] == (ANY, ANY, None) else permission.target

"""How a refusal reads: who, which grant, what is missing, and the RBAC that would delegate it."""

import json
from collections.abc import Sequence
from itertools import islice

from common.findings import Finding, forbidden
from common.rbac.rules import ANY, Permission
from common.text import printable, quote, shorten
from webhook.guard.authorizer import Right
from webhook.guard.resolver import MOST_MISSING
from webhook.rule import Requester

_MOST_PHRASES = 3
_MOST_TARGETS = 5
_LONGEST_SUMMARY = 600


def refusal(
    field: str, requester: Requester, deed: str, lacking: str, delegation: Sequence[Right]
) -> Finding:
    problem = f"{quote(requester.username)} may not {deed}: {lacking}"
    return forbidden(field, problem, ask_for(delegation))


def lacks(rights: Sequence[Right]) -> str:
    """The rights share a namespace. Their groups are left to the rules that follow."""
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
        targets.setdefault("/".join(verbs), []).append(target)
    shown = {key: some[:_MOST_TARGETS] for key, some in islice(targets.items(), _MOST_PHRASES)}
    listed = " and ".join(f"{key} on {', '.join(some)}" for key, some in shown.items())
    is_all = shown == targets and len(permissions) < MOST_MISSING
    return shorten(listed, _LONGEST_SUMMARY) + ("" if is_all else " and more")


def ask_for(rights: Sequence[Right], alternative: str = "") -> str:
    """The rights share a namespace. Each rule can be pasted into a role."""
    namespace = rights[0].namespace
    rules = ", ".join(_rule(each.permission) for each in rights)
    role = "Role" if namespace else "ClusterRole"
    binding = f"to bind you a {role} {place(namespace)} with rules: [{rules}]"
    return f"ask an administrator {alternative}{binding}"


def place(namespace: str) -> str:
    return f"in namespace {quote(namespace)}" if namespace else "cluster-wide"


def _target(permission: Permission) -> str:
    if permission.url == ANY:
        return "every URL"
    return "every resource" if permission[1:4] == (ANY, ANY, None) else permission.target


def _rule(permission: Permission) -> str:
    group = permission.group or '""'
    name = printable(json.dumps(permission.name))
    named = "" if permission.name is None else f"resourceNames: [{name}], "
    target = f"apiGroups: [{group}], resources: [{permission.resource}]"
    return f"{{{target}, {named}verbs: [{permission.verb}]}}"

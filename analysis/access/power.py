"""How much a grant can do, so that a reviewer is shown the strongest first."""

from collections.abc import Iterable
from enum import IntEnum

from common.kube.kinds import RBAC_GROUP
from common.kube.objects import Obj
from common.rbac.rules import ANY, Permission, allows
from common.rbac.tokens import lead_to_a_token

_GRANTS_MORE = (
    Permission(ANY, ANY, ANY),
    *(Permission(verb, RBAC_GROUP, "clusterroles") for verb in ("bind", "escalate")),
    *(Permission("impersonate", "", who) for who in ("users", "groups")),
)
_READS = {"get", "list", "watch"}
_ALL_OF_AWS = ("AdministratorAccess", "IAMFullAccess", "PowerUserAccess")


class Power(IntEnum):
    READ = 0
    WRITE = 1
    UNKNOWN = 2
    """A role or a policy whose contents are not in sight."""
    TOKENS = 3
    """Leads to the tokens of others."""
    ADMINISTER = 4


def of_rules(rules: list[Obj] | None) -> Power:
    if rules is None:
        return Power.UNKNOWN
    if any(allows(rule, each) for rule in rules for each in _GRANTS_MORE):
        return Power.ADMINISTER
    if lead_to_a_token(rules):
        return Power.TOKENS
    return (
        Power.READ if all(_READS.issuperset(r.get("verbs") or ()) for r in rules) else Power.WRITE
    )


def of_permissions(permissions: Iterable[Permission]) -> Power:
    return of_rules(
        [
            {"verbs": [verb], "apiGroups": [group], "resources": [resource]}
            for verb, group, resource, _, _ in permissions
        ]
    )


def of_policy(name: str) -> Power:
    if name.rpartition("/")[2] in _ALL_OF_AWS:
        return Power.ADMINISTER
    return Power.READ if "ReadOnly" in name and ":aws:policy/" in name else Power.UNKNOWN


def of_actions(actions: Iterable[str]) -> Power:
    words = [action.lower().partition(":") for action in actions]
    if any(service in (ANY, "iam", "sts") for service, _, _ in words):
        return Power.ADMINISTER
    only_reads = all(verb.startswith(("get", "list", "describe")) for _, _, verb in words)
    return Power.READ if only_reads else Power.WRITE

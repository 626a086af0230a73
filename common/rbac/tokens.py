"""The rights in a namespace that let their holder act as a ServiceAccount there."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from common.kube.objects import Obj
from common.rbac.rules import Permission, allows

_WORKLOADS = (
    ("apps", "deployments"),
    ("apps", "statefulsets"),
    ("apps", "daemonsets"),
    ("apps", "replicasets"),
    ("batch", "jobs"),
    ("batch", "cronjobs"),
    ("", "replicationcontrollers"),
)


class Way(NamedTuple):
    """One right that is enough."""

    permission: Permission
    reaches_aws: bool = True
    """False where it yields no token that is meant for AWS."""

    @property
    def holds_for_any_name(self) -> bool:
        """The right to edit one workload is enough, since the edit can name any account."""
        verb, _, resource, name, _ = self.permission
        # A create carries no name, except for a subresource.
        return name is None and (verb != "create" or "/" in resource)


def ways_to_act_as(account: str | None) -> Iterator[Way]:
    """The plainest comes first. With None, as any account."""
    yield Way(Permission("create", "", "pods"))
    yield Way(Permission("create", "", "serviceaccounts/token", account))
    for verb in ("create", "update", "patch"):
        for group, resource in _WORKLOADS:
            yield Way(Permission(verb, group, resource))
    # These need a Pod that already runs as the account. Over WebSocket, exec is a get.
    for verb in ("create", "get"):
        yield Way(Permission(verb, "", "pods/exec"))
    for verb in ("update", "patch"):
        yield Way(Permission(verb, "", "pods"))
        yield Way(Permission(verb, "", "pods/ephemeralcontainers"))
    for verb in ("get", "list", "watch"):
        yield Way(Permission(verb, "", "secrets"), reaches_aws=False)
    yield Way(Permission("impersonate", "", "serviceaccounts", account), reaches_aws=False)


def lead_to_a_token(rules: Iterable[Obj]) -> bool:
    """Whether the rules let their holder act as some account of the namespace."""
    ways = list(ways_to_act_as(None))
    return any(
        allows(rule, way.permission._replace(name=name))
        for rule in rules
        for way in ways
        for name in (None, *(rule.get("resourceNames") or () if way.holds_for_any_name else ()))
    )

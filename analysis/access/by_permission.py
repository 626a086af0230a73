"""Who holds a Kubernetes permission, and who reaches an IAM policy."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from analysis.access.resources import Question
from common.entitlements import IAM_POLICY, INLINE_POLICY, Entitlement, Ref, State
from common.errors import GrantkeeperError
from common.iam import arns
from common.kube.kinds import NAMESPACE, RBAC_GROUP
from common.kube.objects import Obj
from common.kube.view import View
from common.rbac.bindings import Grant
from common.rbac.roles import role_of, rules_of
from common.rbac.rules import Permission, allows
from common.rbac.tokens import ways_to_act_as
from common.text import did_you_mean, enumerate_some, quote


class Bound:
    """The entitlements that a binding puts in force, with the rules of their roles."""

    def __init__(self, entitlements: Iterable[Entitlement], view: View) -> None:
        self._by_grant: dict[Grant, list[Entitlement]] = {}
        for entitlement in entitlements:
            if entitlement.binding and entitlement.state in (State.ACTIVE, State.STALE):
                self._by_grant.setdefault(entitlement.grant, []).append(entitlement)

        @cache
        def rules(grant: Grant) -> list[Obj]:
            role = role_of(grant, view)
            return rules_of(role, view) if role else []

        self._rules = rules

    def allowed(self, permission: Permission, namespace: str | None) -> Iterator[Entitlement]:
        """In a namespace; with "", through cluster-wide bindings alone; with None, anywhere."""
        for grant, entitlements in self._by_grant.items():
            applies = not grant.namespace or namespace in (None, grant.namespace)
            if applies and any(allows(rule, permission) for rule in self._rules(grant)):
                yield from entitlements

    def allowed_by_name(self, permission: Permission, namespace: str | None) -> set[str]:
        """The names of objects on which someone has the permission through `resourceNames`."""
        return {
            name
            for grant in self._by_grant
            if not grant.namespace or namespace in (None, grant.namespace)
            for rule in self._rules(grant)
            for name in rule.get("resourceNames") or ()
            if allows(rule, permission._replace(name=name))
        }


def who_can(bound: Bound, question: Question, namespace: str | None) -> list[Entitlement]:
    found = bound.allowed(question.permission, _namespace_of_request(question, namespace))
    return sorted(found, key=Entitlement.order)


def caveats(bound: Bound, question: Question, namespace: str | None, view: View) -> Iterator[str]:
    """What could make a true answer mislead."""
    permission = question.permission
    if namespace and view.lacks(NAMESPACE, "", namespace):
        fix = did_you_mean(namespace, view.names(NAMESPACE), "only cluster-wide rights apply")
        yield f"namespace {quote(namespace)} does not exist; {fix}"
    if permission.name is None and permission.url is None:
        names = bound.allowed_by_name(permission, _namespace_of_request(question, namespace))
        if names:
            listed = enumerate_some([quote(name) for name in sorted(names)], 3)
            yield f"rights that are limited to {listed} are not shown; ask for RESOURCE/NAME"


def _namespace_of_request(question: Question, namespace: str | None) -> str | None:
    """A RoleBinding gives no right to what is cluster-scoped, with two exceptions."""
    verb, group, resource, name, _ = question.permission
    # `bind` is asked in the namespace of the RoleBinding that is being made.
    if question.namespaced or (verb, group, resource) == ("bind", RBAC_GROUP, "clusterroles"):
        return namespace
    # A request for one Namespace counts as made inside it.
    is_for_one = verb not in ("create", "list", "watch", "deletecollection")
    if is_for_one and (group, resource.partition("/")[0]) == ("", NAMESPACE.plural):
        return name or namespace
    return ""


def who_reaches(
    entitlements: list[Entitlement], bound: Bound, policy: str, namespace: str | None
) -> list[Entitlement]:
    """The accounts whose role has the policy, and whoever can act as one of them."""
    policies = [each for each in entitlements if each.access.kind in (IAM_POLICY, INLINE_POLICY)]
    direct = {replace(each, detail="") for each in policies if policy in _spellings(each.access)}
    if not direct:
        known = [name for each in policies for name in _spellings(each.access)]
        fix = did_you_mean(policy, known, "`grantkeeper access` lists those in use")
        raise GrantkeeperError(f"no IRSA has the policy {quote(policy)}; {fix}")
    found = [each for each in direct if namespace in (None, each.subject.namespace)]
    indirect = [each for target in found for each in _through_account(bound, target)]
    return sorted(found, key=Entitlement.order) + sorted(indirect, key=Entitlement.order)


def _spellings(policy: Ref) -> tuple[str, ...]:
    return policy.name, arns.name_in(policy.name), policy.name.partition(":policy/")[2]


def _through_account(bound: Bound, target: Entitlement) -> Iterator[Entitlement]:
    account, seen = target.subject, set()
    for permission in _ways_to_aws(bound, account):
        for entitlement in bound.allowed(permission, account.namespace):
            if entitlement.subject != account and entitlement not in seen:
                seen.add(entitlement)
                step = Ref("can", "", str(permission))
                yield replace(
                    target,
                    subject=entitlement.subject,
                    via=(*entitlement.chain, entitlement.access, step, account, *target.via),
                    until=entitlement.until,
                    state=target.state if entitlement.state is State.ACTIVE else entitlement.state,
                )


def _ways_to_aws(bound: Bound, account: Ref) -> Iterator[Permission]:
    for way in ways_to_act_as(account.name):
        if way.reaches_aws:
            yield way.permission
        if way.reaches_aws and way.holds_for_any_name:
            names = bound.allowed_by_name(way.permission, account.namespace)
            yield from (way.permission._replace(name=name) for name in sorted(names))

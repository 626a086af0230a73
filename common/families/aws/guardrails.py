"""What an IAMGuardrail allows in one namespace."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from common import selectors
from common.families.aws.iamguardrail import IAM_GUARDRAIL, NAMESPACE_PLACEHOLDER, IAMGuardrailSpec
from common.families.aws.irsa_changes import Addition
from common.findings import InvalidObjectError
from common.iam import arns
from common.kube.memo import remembered
from common.kube.objects import Obj, is_terminating, name_of
from common.kube.view import View
from common.model import parse_spec
from common.selectors import NAME_LABEL
from common.text import enumerate_some, quote

BOUNDARY_FIELD = "spec.iamRole.permissionsBoundary"


class Breach(NamedTuple):
    """One way in which an IRSA goes beyond a guardrail."""

    field: str
    problem: str
    """Follows the guardrail's name."""
    fix: str


@dataclass(frozen=True)
class Guardrail:
    name: str
    spec: IAMGuardrailSpec
    namespace: str
    partition: str

    def __str__(self) -> str:
        return f"IAMGuardrail {quote(self.name)}"

    @property
    def boundary(self) -> str | None:
        """As the guardrail writes it, since the partition may not be known yet."""
        return self._fill(self.spec.permissions_boundary) or None

    @property
    def prefix(self) -> str:
        return self._fill(self.spec.role_name_prefix)

    def allows_policy(self, arn: str) -> bool:
        patterns = self.spec.allowed_policies
        return arns.is_policy(arn) and any(self._matches(each, arn) for each in patterns)

    def breaches(self, addition: Addition) -> Iterator[Breach]:
        """The name and the boundary are conditions of anything added, so they always count."""
        grant = addition.grant
        if not grant.role_name.startswith(self.prefix):
            problem = f"does not allow the role name {quote(grant.role_name)}"
            yield Breach("spec.iamRole.name", problem, f"start it with {quote(self.prefix)}")
        if self.boundary:
            wanted = arns.policy_arn(self.boundary, self.partition)
            if grant.boundary_arn(self.partition) != wanted:
                yield Breach(BOUNDARY_FIELD, f"requires the boundary {quote(wanted)}", "set that")
        allowed = [self._fill(each) for each in self.spec.allowed_accounts]
        if (account := grant.spec.iam_role.account) and account not in allowed:
            fix = (
                f"keep to {enumerate_some([*map(quote, allowed)], 10)}" if allowed else "remove it"
            )
            yield Breach(
                "spec.iamRole.account", f"does not allow the account {quote(account)}", fix
            )
        for field, arn in addition.policies:
            if not self.allows_policy(arn):
                yield Breach(field, f"does not allow the policy {quote(arn)}", self._instead())
        if addition.inline_policies and not (self.spec.allow_inline_policies and self.boundary):
            listed = enumerate_some([quote(name) for name in addition.inline_policies])
            problem = f"does not allow inline policies, such as {listed}"
            yield Breach("spec.inlinePolicies", problem, "use an allowed managed policy")
        for field, what in addition.reserved:
            yield Breach(field, f"cannot allow {what}", "remove it")

    def _fill(self, text: str) -> str:
        return text.replace(NAMESPACE_PLACEHOLDER, self.namespace)

    def _matches(self, pattern: str, arn: str) -> bool:
        whole = arns.policy_arn(self._fill(pattern), self.partition)
        # A namespace named job-function must not open AWS's own policies under that path.
        by_aws = ":iam::aws:"
        if NAMESPACE_PLACEHOLDER in pattern and by_aws in arn and by_aws not in whole:
            return False
        return fnmatchcase(arn, re.sub(r"[\[?]", r"[\g<0>]", whole))

    def _instead(self) -> str:
        allowed = [quote(self._fill(each)) for each in self.spec.allowed_policies]
        return f"keep to {enumerate_some(allowed, 10)}" if allowed else "remove it"


def read(objects: Iterable[Obj]) -> dict[str, IAMGuardrailSpec]:
    """By name, in order. One that is being deleted counts only if it is enforced."""
    specs = {}
    for obj in sorted(objects, key=name_of):
        with suppress(InvalidObjectError):  # The CRD's schema keeps these out of a cluster.
            spec = parse_spec(IAMGuardrailSpec, obj)
            if spec.enforce or not is_terminating(obj):
                specs[name_of(obj)] = spec
    return specs


@remembered
def in_view(view: View) -> selectors.SelectorIndex[tuple[str, IAMGuardrailSpec]]:
    specs = read(view.objects(IAM_GUARDRAIL))
    return selectors.SelectorIndex(
        (each.namespace_selector, (name, each)) for name, each in specs.items()
    )


def selecting(
    specs: Mapping[str, IAMGuardrailSpec], namespace: str, labels: Mapping[str, str], partition: str
) -> list[Guardrail]:
    labels = {**labels, NAME_LABEL: namespace}
    return [
        Guardrail(name, spec, namespace, partition)
        for name, spec in specs.items()
        if selectors.matches(spec.namespace_selector, labels)
    ]

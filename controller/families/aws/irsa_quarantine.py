"""The policies with which someone else has locked a role down. They stay, and are reported."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from prometheus_client import Gauge

from common.families.aws.models import REVOKING_POLICY
from common.iam import arns, denials, documents
from common.iam.denials import Denial
from common.iam.roles import Role
from common.kube.objects import Key
from common.text import enumerate_some, quote
from controller.families.aws.irsa_aws import drop_condition, set_condition
from controller.runtime.reconciler import Run

_CONDITION = "Quarantined"
_QUARANTINED = Gauge(
    "grantkeeper_aws_role_quarantined",
    "1 for an IRSA whose role has a Deny policy that someone else put there.",
    ["irsa", "policies"],
)
_exported: dict[Key, str] = {}


def quarantine_of(
    actual: Role, wanted: Role, managed: Mapping[str, Denial], declared: Collection[str] | None
) -> Iterator[str]:
    """Their names and ARNs. `declared` is what the spec had before, or None if that is unknown.

    Declaring one makes it the IRSA's own, but for AWS's: whoever took over a workload may be
    able to edit its IRSA too.
    """
    for arn in actual.managed:
        if not arns.is_among(arn, wanted.managed if declared is None else declared) and (
            denials.is_quarantine(arn) or managed.get(arn) is Denial.ALL
        ):
            yield arn
    for name, document in actual.inline.items():
        is_new = name not in (wanted.inline if declared is None else declared)
        is_claimed = name == REVOKING_POLICY or (
            name != denials.REVOKING_BY_HAND
            and documents.same_meaning(document, wanted.inline.get(name))
        )
        if is_new and not is_claimed and denials.denial_in(document) is Denial.ALL:
            yield name


def report(run: Run, quarantine: Sequence[str]) -> None:
    named = [arns.name_in(each) for each in quarantine]
    export(run.key, ",".join(named))
    if not named:
        drop_condition(run, _CONDITION)
        return
    message = (
        f"someone else has put {enumerate_some([quote(each) for each in named], 10)} on the role, "
        "to deny it access; that stays until it is removed in IAM"
    )
    if set_condition(run, _CONDITION, True, "DeniedByOthers", message):
        run.events.warning(_CONDITION, message)


def export(key: Key, policies: str) -> None:
    if (shown := _exported.pop(key, policies)) != policies:
        with suppress(KeyError):
            _QUARANTINED.remove(str(key), shown)
    if policies:
        _exported[key] = policies
        _QUARANTINED.labels(str(key), policies).set(1)

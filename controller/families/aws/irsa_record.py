"""Which role an IRSA has. After an edit that admission did not see, the spec names another."""

from collections.abc import Iterator
from dataclasses import replace

from common.families.aws.grants import RoleGrant
from common.families.aws.models import IRSA
from common.findings import Finding, invalid
from common.iam import arns
from common.kube.discovery import keeps
from common.kube.objects import condition_of, dig
from common.text import quote
from controller.runtime import status
from controller.runtime.reconciler import Run

# Its message is the ARN, under irsa-manager's CRDs, which keep conditions and no other status.
_CONDITION = "IAMRole"


def recorded_arn(run: Run) -> str:
    return run.status.get("roleArn") or dig(condition_of(run.obj, _CONDITION), "message") or ""


def record_arn(run: Run, arn: str | None) -> None:
    conditions = [each for each in run.status.get("conditions") or () if each["type"] != _CONDITION]
    run.status.pop("roleArn", None)
    if arn and keeps(run.view.schema(IRSA), "status", "roleArn"):
        run.status["roleArn"] = arn
    elif arn:
        conditions.append(status.condition(run.obj, _CONDITION, True, "Known", arn, run.now))
    run.status["conditions"] = conditions


def as_made(grant: RoleGrant, arn: str) -> RoleGrant:
    """The grant with the name and path of the role at `arn`, which IAM cannot change."""
    if not arn:
        return grant
    name = arns.name_in(arn)
    path = arn.partition(":role")[2].removesuffix(name)
    role = grant.spec.iam_role.model_copy(update={"path": path})
    return replace(grant, role_name=name, spec=grant.spec.model_copy(update={"iam_role": role}))


def check_unchanged(grant: RoleGrant, made: RoleGrant) -> Iterator[Finding]:
    # Admission refuses the way back too, as it does not believe a status.
    fix = "delete the IRSA and create it again"
    if made.role_name.lower() != grant.role_name.lower():
        yield invalid("spec.iamRole.name", f"was {quote(made.role_name)} and cannot change", fix)
    if made.path != grant.path:
        yield invalid("spec.iamRole.path", f"was {quote(made.path)} and cannot change", fix)

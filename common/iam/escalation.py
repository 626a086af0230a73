"""The actions with which a role can give itself, or someone else, more than its policies say."""

from collections.abc import Iterator
from typing import NamedTuple

from common.iam import matching
from common.iam.documents import as_list, statements_of
from common.kube.objects import Obj

ESCALATING = {
    "rewrite permissions": (
        "iam:AttachRolePolicy",
        "iam:AttachUserPolicy",
        "iam:AttachGroupPolicy",
        "iam:PutRolePolicy",
        "iam:PutUserPolicy",
        "iam:PutGroupPolicy",
        "iam:CreatePolicyVersion",
        "iam:SetDefaultPolicyVersion",
        "iam:AddUserToGroup",
    ),
    "lift a limit": (
        "iam:PutRolePermissionsBoundary",
        "iam:PutUserPermissionsBoundary",
        "iam:DeleteRolePermissionsBoundary",
        "iam:DeleteUserPermissionsBoundary",
    ),
    "become someone else": (
        "iam:CreateAccessKey",
        "iam:CreateLoginProfile",
        "iam:UpdateLoginProfile",
        "iam:UpdateAssumeRolePolicy",
        "sts:AssumeRole",
    ),
    "pass any role to a compute service": ("iam:PassRole",),
    "open the cluster": (
        "eks:CreateAccessEntry",
        "eks:AssociateAccessPolicy",
        "eks:CreatePodIdentityAssociation",
        "eks:UpdatePodIdentityAssociation",
    ),
}
"""By what they let their holder do."""

# On one named role, these two are the ordinary way to delegate.
_ONLY_ON_WILDCARDS = ("sts:AssumeRole", "iam:PassRole")
_COMPUTE = (
    "apprunner",
    "batch",
    "cloudformation",
    "codebuild",
    "datapipeline",
    "ec2",
    "ecs-tasks",
    "elasticmapreduce",
    "glue",
    "lambda",
    "pods.eks",
    "sagemaker",
    "ssm",
    "states",
)


class Escalation(NamedTuple):
    action: str
    effect: str
    """A key of `ESCALATING`."""
    statement: int
    """The position of the statement that allows it."""


def escalations_in(document: Obj) -> Iterator[Escalation]:
    """Those that a policy allows. A condition may confine one; only an outright Deny ends it."""
    statements = statements_of(document)
    bans = [each for each in statements if _denies_outright(each)]
    for position, statement in enumerate(statements):
        for effect, actions in ESCALATING.items() if statement.get("Effect") == "Allow" else ():
            for action in actions:
                is_banned = any(matching.names_action(each, action) for each in bans)
                if not is_banned and _escalates(statement, action):
                    yield Escalation(action, effect, position)


def allows_everything(statement: Obj) -> bool:
    return (
        statement.get("Effect") == "Allow"
        and any(each in ("*", "*:*") for each in as_list(statement.get("Action")))
        and "*" in as_list(statement.get("Resource"))
    )


def _denies_outright(statement: Obj) -> bool:
    is_everywhere = "*" in as_list(statement.get("Resource")) and not statement.get("Condition")
    return statement.get("Effect") == "Deny" and is_everywhere


def _escalates(statement: Obj, action: str) -> bool:
    if not matching.names_action(statement, action):
        return False
    service = "eks" if action.startswith("eks:") else "iam"
    listed = ["*"] if "NotResource" in statement else as_list(statement.get("Resource"))
    resources = [each for each in map(str, listed) if _may_be_in(service, each)]
    if action in _ONLY_ON_WILDCARDS:
        resources = list(filter(matching.is_wildcard, resources))
    return bool(resources) and (action != "iam:PassRole" or _reaches_compute(statement))


def _may_be_in(service: str, resource: str) -> bool:
    parts = resource.split(":")
    return len(parts) < 3 or matching.matches(parts[2], service)


def _reaches_compute(statement: Obj) -> bool:
    condition = statement.get("Condition")
    for operator, tests in condition.items() if isinstance(condition, dict) else ():
        for key, values in tests.items() if isinstance(tests, dict) else ():
            if key.lower() == "iam:passedtoservice" and "Not" not in operator:
                return any(
                    matching.matches(str(value).removesuffix(".cn"), f"{service}.amazonaws.com")
                    for value in as_list(values)
                    for service in _COMPUTE
                )
    return True

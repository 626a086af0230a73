"""Which policies may hold a Deny, so that taking them off a role can widen it."""

import re
from enum import Enum, auto

from common.iam import arns, documents
from common.kube.objects import Obj

# The webhook holds no AWS credentials, and so cannot read a policy. Of the policies that AWS
# manages and that can be attached to our roles, few hold a Deny. Each has one of these in its name.
_DENYING_NAMES = re.compile(
    "|".join(
        (
            "AllowList",
            "AmazonConnectReadOnly",
            "AmazonRedshiftDataFullAccess",
            "AWSDeepRacerDefaultMultiUser",
            "AWSLakeFormationDataAdmin",
            "AWSQuickSetupManagedInstanceProfile",
            "AWSTransformApplicationDeployment",
            "Boundary",
            "CloudWatchOmni",
            "Deny",
            "NoQuerying",
            "PrivateCA(Privileged)?User",
            "Quarantine",
            "Restricted",
            "root-task/",
            "SageMakerStudio",
        )
    ),
    re.IGNORECASE,
)
REVOKING_BY_HAND = "AWSRevokeOlderSessions"
"""The inline policy that the console's "Revoke sessions" writes."""
_QUARANTINES = re.compile(r":iam::aws:policy/(AWSDenyAll|AWSCompromisedKeyQuarantine(V\d+)?)$")


class Denial(Enum):
    """How much of a policy denies."""

    NONE = auto()
    SOME = auto()
    ALL = auto()


def denial_in(document: Obj) -> Denial:
    if not inline_may_deny(document):
        return Denial.NONE
    allows = any(each.get("Effect") != "Deny" for each in documents.statements_of(document))
    return Denial.SOME if allows else Denial.ALL


def is_quarantine(arn: str) -> bool:
    """One of AWS's own for a compromised role, which only deny."""
    return _QUARANTINES.search(arn) is not None


def managed_may_deny(arn: str) -> bool:
    """True for each of a customer's own policies."""
    by_aws = arn.startswith(arns.policy_arn("", arns.partition_of(arn)))
    return not by_aws or _DENYING_NAMES.search(arn) is not None


def inline_may_deny(document: Obj) -> bool:
    return any(each.get("Effect") != "Allow" for each in documents.statements_of(document))

"""Which policies may hold a Deny, so that taking them off a role can widen it."""

import re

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


def managed_may_deny(arn: str) -> bool:
    """True for each of a customer's own policies."""
    by_aws = arn.startswith(arns.policy_arn("", arns.partition_of(arn)))
    return not by_aws or _DENYING_NAMES.search(arn) is not None


def inline_may_deny(document: Obj) -> bool:
    return any(each.get("Effect") != "Allow" for each in documents.statements_of(document))

"""Roles as eksctl, Terraform and people leave them."""

import json

from common.iam.documents import size
from common.settings import Settings
from tests.support.irsa import ACCOUNT, EC2_TRUST, EKS_ISSUER, S3_READ, SQS_READ, document

GREEN = "oidc.eks.ap-northeast-1.amazonaws.com/id/FEDCBA9876543210FEDCBA9876543210"
BOUNDARY = "arn:aws:iam::aws:policy/PowerUserAccess"
[EC2] = EC2_TRUST["Statement"]


def web_identity(*accounts, issuer=EKS_ISSUER, test="StringEquals", audience=True):
    """Each account is `namespace:name`."""
    subjects = [f"system:serviceaccount:{each}" for each in accounts]
    tests = {f"{issuer}:sub": subjects if subjects[1:] else subjects[0]}
    tests |= {f"{issuer}:aud": "sts.amazonaws.com"} if audience else {}
    return {
        "Effect": "Allow",
        "Principal": {"Federated": f"arn:aws:iam::{ACCOUNT}:oidc-provider/{issuer}"},
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Condition": {test: tests},
    }


def trusting(*statements):
    return {"Version": "2012-10-17", "Statement": list(statements)}


def put_inline(iam, role, name, policy):
    iam.put_role_policy(RoleName=role, PolicyName=name, PolicyDocument=json.dumps(policy))


def make_any_role(iam, rng, name, namespaces):
    """Its accounts' names start with its own, so that no two roles want the same one."""

    def maybe(*items):
        return [each for each in items if rng.random() < 0.35]

    accounts = [f"{rng.choice(namespaces)}:{name}{each}" for each in ("", *maybe("", "-b", "-c"))]
    accounts = list(dict.fromkeys(accounts))
    style = {"test": rng.choice(["StringEquals", "StringLike"]), "audience": rng.random() < 0.7}
    groups = rng.choice([[accounts], [[each] for each in accounts]])
    own = [web_identity(*each, **style) for each in groups]
    others = maybe(
        EC2 | {"Sid": "Instances"},
        web_identity(*accounts, issuer=GREEN),
        web_identity(f"no-such-namespace:{name}"),
        web_identity(f"{namespaces[0]}:job-*", test="StringLike"),
    )
    # IAM would not hold such a role, though moto does.
    while size(trusting(*own, *others)) > Settings().max_trust_policy_size:
        others.pop()
    settings = maybe(
        {"Path": "/team/"},
        {"Description": "yes: 1e3 # of the team"},
        {"MaxSessionDuration": 7200},
        {"PermissionsBoundary": BOUNDARY},
        {"Tags": [{"Key": "on", "Value": "010"}, {"Key": "alpha.eksctl.io/a", "Value": ""}]},
    )
    iam.make_role(
        name,
        *maybe(S3_READ, SQS_READ, "service-role/AmazonEBSCSIDriverPolicy", "AWSDenyAll"),
        trust=trusting(*own, *others),
        **{key: value for each in settings for key, value in each.items()},
    )
    limited = {
        "Effect": "Allow",
        "Action": "s3:GetObject",
        "Resource": "arn:aws:s3:::a/${aws:userid}",
    }
    limited["Condition"] = {
        "Bool": {"aws:SecureTransport": "true"},
        "NumericLessThan": {"s3:max-keys": "10"},
    }
    for policy, text in maybe(
        ("send", document("sqs:SendMessage")),
        ("read", {"Statement": limited, "Version": "2012-10-17"}),
        ("never", document("iam:*", effect="Deny")),
        ("AWSRevokeOlderSessions", document("*", effect="Deny")),
    ):
        put_inline(iam, name, policy, text)

from common.families.aws.iamguardrail import IAM_GUARDRAIL
from common.families.aws.models import IRSA, IRSA_SETUP
from tests.support.irsa import EC2_TRUST
from tests.support.tenants import BOUNDARY, READ_S3, by_name, inline


def _role(before, after):
    return {"iamRole": before}, {"iamRole": after}


def _bucket(**changes):
    bucket = {"region": "eu-west-1", "bucketName": "issuer"}
    return {"discovery": {"s3": bucket}}, {"discovery": {"s3": bucket | changes}}


def _further(**changes):
    account = {"name": "migrate"}
    return tuple({"additionalServiceAccounts": [each]} for each in (account, account | changes))


def _eks(**changes):
    cluster = {"clusterName": "blue", "region": "eu-west-1"}
    return {"eks": cluster}, {"eks": cluster | changes}


def _accounts(**changes):
    account = {"name": "data", "roleArn": "arn:aws:iam::210987654321:role/grantkeeper"}
    return {"accounts": [account]}, {"accounts": [account | changes]}


def _guardrail(before, after):
    base = {"namespaceSelector": by_name("team"), "permissionsBoundary": BOUNDARY}
    return base | before, base | after


WIDENINGS = {
    IRSA: {
        "spec.cleanup": ({"cleanup": True}, {"cleanup": False}),
        "spec.serviceAccount.name": ({}, {"serviceAccount": {"name": "other"}}),
        "spec.serviceAccount.namespaces": ({}, {"serviceAccount": {"namespaces": ["other"]}}),
        "spec.iamRole.name": _role({}, {"name": "other"}),
        "spec.iamRole.path": _role({}, {"path": "/admin/"}),
        "spec.iamRole.maxSessionDuration": _role({}, {"maxSessionDuration": 7200}),
        "spec.iamRole.permissionsBoundary": _role({"permissionsBoundary": BOUNDARY}, {}),
        "spec.iamRole.tags": _role({}, {"tags": {"team": "admins"}}),
        "spec.iamRole.adopt": _role({}, {"adopt": True}),
        "spec.iamRole.adoption": _role({}, {"adoption": "Safe"}),
        "spec.iamRole.account": _role({}, {"account": "data"}),
        "spec.iamRole.managed": _role({}, {"managed": False}),
        "spec.iamRole.extraTrust": _role({}, {"extraTrust": EC2_TRUST["Statement"]}),
        "spec.additionalServiceAccounts.name": _further(name="other"),
        "spec.additionalServiceAccounts.namespace": _further(namespace="other"),
        "spec.credentials": ({}, {"credentials": ["PodIdentity"]}),
        "spec.revokeSessionsBefore": ({"revokeSessionsBefore": "2029-01-01T00:00:00Z"}, {}),
        "spec.iamPolicies": ({}, {"iamPolicies": [READ_S3]}),
        "spec.inlinePolicies": ({}, {"inlinePolicies": {"all": inline(("Allow", "*"))}}),
    },
    IRSA_SETUP: {
        "spec.mode": ({}, {"mode": "eks"}),
        "spec.cleanup": ({"cleanup": True}, {"cleanup": False}),
        "spec.discovery.s3.region": _bucket(region="us-east-1"),
        "spec.discovery.s3.bucketName": _bucket(bucketName="other"),
        "spec.iamOIDCProvider": ({}, {"iamOIDCProvider": "oidc.example.com/id/OTHER"}),
        "spec.generateSigningKey": ({}, {"generateSigningKey": True}),
        "spec.createProvider": ({}, {"createProvider": True}),
        "spec.eks.clusterName": _eks(clusterName="green"),
        "spec.eks.region": _eks(region="us-east-1"),
        "spec.additionalIssuers": ({}, {"additionalIssuers": ["oidc.example.com/id/OTHER"]}),
        "spec.accounts.name": _accounts(name="other"),
        "spec.accounts.roleArn": _accounts(roleArn="arn:aws:iam::210987654321:role/admin"),
        "spec.accounts.externalId": _accounts(externalId="other"),
    },
    IAM_GUARDRAIL: {
        "spec.namespaceSelector": _guardrail({}, {"namespaceSelector": by_name("team", "other")}),
        "spec.enforce": _guardrail({"enforce": True}, {}),
        "spec.revoke": _guardrail({"enforce": True, "revoke": True}, {"enforce": True}),
        "spec.allowedPolicies": _guardrail({}, {"allowedPolicies": [READ_S3]}),
        "spec.roleNamePrefix": _guardrail({"roleNamePrefix": "team-"}, {}),
        "spec.permissionsBoundary": _guardrail({}, {"permissionsBoundary": "PowerUserAccess"}),
        "spec.allowInlinePolicies": _guardrail({}, {"allowInlinePolicies": True}),
        "spec.allowedAccounts": _guardrail({}, {"allowedAccounts": ["data"]}),
    },
}

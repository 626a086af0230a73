from common.families.aws.iamguardrail import IAM_GUARDRAIL
from common.families.aws.models import IRSA, IRSA_SETUP
from tests.support.tenants import BOUNDARY, READ_S3, by_name, inline


def _role(before, after):
    return {"iamRole": before}, {"iamRole": after}


def _bucket(**changes):
    bucket = {"region": "eu-west-1", "bucketName": "issuer"}
    return {"discovery": {"s3": bucket}}, {"discovery": {"s3": bucket | changes}}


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
    },
    IAM_GUARDRAIL: {
        "spec.namespaceSelector": _guardrail({}, {"namespaceSelector": by_name("team", "other")}),
        "spec.enforce": _guardrail({"enforce": True}, {}),
        "spec.allowedPolicies": _guardrail({}, {"allowedPolicies": [READ_S3]}),
        "spec.roleNamePrefix": _guardrail({"roleNamePrefix": "team-"}, {}),
        "spec.permissionsBoundary": _guardrail({}, {"permissionsBoundary": "PowerUserAccess"}),
        "spec.allowInlinePolicies": _guardrail({}, {"allowInlinePolicies": True}),
    },
}

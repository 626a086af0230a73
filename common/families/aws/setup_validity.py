"""Faults of an IRSASetup that show without asking AWS."""

import re
from collections.abc import Iterator

from common import names
from common.families.aws.issuers import issuer_of
from common.families.aws.models import IRSASetupSpec
from common.findings import Finding, invalid
from common.iam import arns
from common.text import quote

_BUCKET = names.NameRule(
    re.compile(r"(?!.*\.\.)(?!([0-9]+\.){3}[0-9]+\Z)[a-z0-9][a-z0-9.-]+[a-z0-9]"),
    63,
    "and at least 3 lower-case letters, digits, '-' and '.', with a letter or digit at each end",
)
_CLUSTER = names.NameRule(
    re.compile(r"[0-9A-Za-z][A-Za-z0-9_-]*"), 100, "letters, digits, '-' and '_'"
)
_EXTERNAL_ID = names.NameRule(
    re.compile(r"[A-Za-z0-9_+=,.@:/-]{2,}"), 1224, "and at least 2 letters, digits and _+=,.@:/-"
)
_REGION = re.compile(r"[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2}")
_ISSUER = re.compile(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+(/[A-Za-z0-9._~-]+)*")
_LONGEST_ISSUER = 255 - len("https://")


def check_setup(spec: IRSASetupSpec) -> Iterator[Finding]:
    yield from _check_eks(spec) if spec.mode == "eks" else _check_self_hosted(spec)
    for position, issuer in enumerate(spec.additional_issuers):
        if not is_issuer(arns.bare_issuer(issuer).removesuffix("/")):
            problem = f"{quote(issuer)} is not an issuer's address"
            fix = "copy it from that cluster's IRSASetup, where it is status.issuer"
            yield invalid(f"spec.additionalIssuers[{position}]", problem, fix)
    if spec.eks:
        yield from _CLUSTER.check("spec.eks.clusterName", spec.eks.cluster_name, "cluster name")
        yield from _check_region("spec.eks.region", spec.eks.region)
    yield from _check_accounts(spec)


def is_issuer(text: str) -> bool:
    return len(text) <= _LONGEST_ISSUER and _ISSUER.fullmatch(text) is not None


def _check_accounts(spec: IRSASetupSpec) -> Iterator[Finding]:
    seen_names, seen_ids = set(), set()
    for position, account in enumerate(spec.accounts):
        field, number = f"spec.accounts[{position}]", arns.account_in(account.role_arn)
        yield from names.LABEL.check(f"{field}.name", account.name, "account name")
        if account.name in seen_names:
            yield invalid(f"{field}.name", f"{quote(account.name)} is used twice", "rename one")
        if not arns.is_role(account.role_arn):
            problem = f"{quote(account.role_arn)} is not a role's ARN"
            fix = "write it like arn:aws:iam::210987654321:role/grantkeeper"
            yield invalid(f"{field}.roleArn", problem, fix)
        elif number in seen_ids:
            yield invalid(f"{field}.roleArn", f"the account {number} is listed twice", "keep one")
        if account.external_id:
            yield from _EXTERNAL_ID.check(f"{field}.externalId", account.external_id, "external id")
        seen_names.add(account.name)
        seen_ids.add(number)


def check_accounts_differ(spec: IRSASetupSpec, home: str) -> Iterator[Finding]:
    """Under two names, one role could be claimed twice."""
    for position, account in enumerate(spec.accounts):
        if arns.account_in(account.role_arn) == home:
            problem = f"{home} is the controller's own account"
            yield invalid(f"spec.accounts[{position}].roleArn", problem, "remove this entry")


def _check_region(field: str, region: str) -> Iterator[Finding]:
    if not _REGION.fullmatch(region):
        yield invalid(field, f"{quote(region)} is not an AWS region", "write it like eu-west-1")


def _check_eks(spec: IRSASetupSpec) -> Iterator[Finding]:
    field, issuer = "spec.iamOIDCProvider", issuer_of(spec)
    fix = "copy it from `aws eks describe-cluster --name NAME --query cluster.identity.oidc.issuer`"
    if not spec.iam_oidc_provider:
        yield invalid(field, "is required in mode eks", fix)
    elif not is_issuer(issuer):
        yield invalid(field, f"{quote(spec.iam_oidc_provider)} is not an issuer's address", fix)


def _check_self_hosted(spec: IRSASetupSpec) -> Iterator[Finding]:
    field, bucket = "spec.discovery.s3", spec.discovery.s3
    if bucket is None:
        fix = "give a region and a bucketName, or set spec.mode to eks"
        yield invalid(field, "is required in mode selfhosted", fix)
        return
    yield from _BUCKET.check(f"{field}.bucketName", bucket.bucket_name, "bucket name")
    yield from _check_region(f"{field}.region", bucket.region)

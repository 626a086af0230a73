"""Faults of an IRSASetup that show without asking AWS."""

import re
from collections.abc import Iterator

from common import names
from common.families.aws.issuers import issuer_of
from common.families.aws.models import IRSASetupSpec
from common.findings import Finding, invalid
from common.text import quote

_BUCKET = names.NameRule(
    re.compile(r"(?!.*\.\.)(?!([0-9]+\.){3}[0-9]+\Z)[a-z0-9][a-z0-9.-]+[a-z0-9]"),
    63,
    "and at least 3 lower-case letters, digits, '-' and '.', with a letter or digit at each end",
)
_REGION = re.compile(r"[a-z]{2,4}(-[a-z]+){1,2}-[0-9]{1,2}")
_ISSUER = re.compile(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+(/[A-Za-z0-9._~-]+)*")
_LONGEST_ISSUER = 255 - len("https://")


def check_setup(spec: IRSASetupSpec) -> Iterator[Finding]:
    return _check_eks(spec) if spec.mode == "eks" else _check_self_hosted(spec)


def _check_eks(spec: IRSASetupSpec) -> Iterator[Finding]:
    field, issuer = "spec.iamOIDCProvider", issuer_of(spec)
    fix = "copy it from `aws eks describe-cluster --name NAME --query cluster.identity.oidc.issuer`"
    if not spec.iam_oidc_provider:
        yield invalid(field, "is required in mode eks", fix)
    elif len(issuer) > _LONGEST_ISSUER or not _ISSUER.fullmatch(issuer):
        yield invalid(field, f"{quote(spec.iam_oidc_provider)} is not an issuer's address", fix)


def _check_self_hosted(spec: IRSASetupSpec) -> Iterator[Finding]:
    field, bucket = "spec.discovery.s3", spec.discovery.s3
    if bucket is None:
        fix = "give a region and a bucketName, or set spec.mode to eks"
        yield invalid(field, "is required in mode selfhosted", fix)
        return
    yield from _BUCKET.check(f"{field}.bucketName", bucket.bucket_name, "bucket name")
    if not _REGION.fullmatch(bucket.region):
        problem = f"{quote(bucket.region)} is not an AWS region"
        yield invalid(f"{field}.region", problem, "write it like eu-west-1")

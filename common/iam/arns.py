"""Partitions, and the ARNs of policies, roles and OIDC providers."""

import re
from collections.abc import Iterable
from typing import NamedTuple

DEFAULT_PARTITION = "aws"

_PARTITION = r"aws(?:-[a-z]+)*"
_POLICY_PATH = r"(?:[A-Za-z0-9_+=,.@-]+/)*[A-Za-z0-9_+=,.@-]{1,128}"
_POLICY = re.compile(rf"(?:arn:{_PARTITION}:iam::(?:aws|[0-9]{{12}}):policy/)?{_POLICY_PATH}")
_PROVIDER = re.compile(rf"arn:({_PARTITION}):iam::([0-9]{{12}}):oidc-provider/(.+)")
_ROLE = re.compile(rf"arn:{_PARTITION}:iam::[0-9]{{12}}:role/([!-~]+/)?[A-Za-z0-9_+=,.@-]{{1,64}}")
_CLUSTER = re.compile(rf"arn:({_PARTITION}):eks:([a-z0-9-]+):([0-9]{{12}}):cluster/([\w-]+)")
_DNS_SUFFIXES = {
    "cn-": "amazonaws.com.cn",
    "eusc-": "amazonaws.eu",
    "eu-isoe-": "cloud.adc-e.uk",
    "us-iso-": "c2s.ic.gov",
    "us-isob-": "sc2s.sgov.gov",
    "us-isof-": "csp.hci.ic.gov",
}


class Provider(NamedTuple):
    """The IAM OIDC provider through which AWS trusts the cluster's tokens."""

    partition: str
    account: str
    issuer: str
    """Host and path, without a scheme."""

    @property
    def arn(self) -> str:
        return f"arn:{self.partition}:iam::{self.account}:oidc-provider/{self.issuer}"

    @property
    def url(self) -> str:
        return f"https://{self.issuer}"

    def role_arn(self, path: str, name: str) -> str:
        return f"arn:{self.partition}:iam::{self.account}:role{path}{name}"


class EksCluster(NamedTuple):
    partition: str
    region: str
    account: str
    name: str

    @property
    def arn(self) -> str:
        return f"arn:{self.partition}:eks:{self.region}:{self.account}:cluster/{self.name}"


def parse_cluster(arn: str) -> EksCluster | None:
    match = _CLUSTER.fullmatch(arn)
    return EksCluster(*match.groups()) if match else None


def is_role(arn: str) -> bool:
    return _ROLE.fullmatch(arn) is not None


def parse_provider(arn: str) -> Provider | None:
    match = _PROVIDER.fullmatch(arn)
    return Provider(*match.groups()) if match else None


def bare_issuer(text: str) -> str:
    """An issuer's host and path, from those, its URL or its provider's ARN."""
    provider = parse_provider(text)
    return provider.issuer if provider else text.removeprefix("https://")


def is_policy(reference: str) -> bool:
    """Whether this is a managed policy's ARN, or the name of one that AWS manages."""
    return _POLICY.fullmatch(reference) is not None


def policy_arn(reference: str, partition: str) -> str:
    """The whole ARN. A bare name, with or without a path, is a policy that AWS manages."""
    if reference.startswith("arn:"):
        return reference
    return f"arn:{partition}:iam::aws:policy/{reference}"


def is_among(arn: str, others: Iterable[str]) -> bool:
    """IAM finds a policy whatever the case of its name, and reports it in its own spelling."""
    return arn.lower() in map(str.lower, others)


def partition_of(arn: str) -> str:
    return arn.partition(":")[2].partition(":")[0]


def account_in(arn: str) -> str:
    return "".join(arn.split(":")[4:5])


def path_in(role_arn: str) -> str:
    return role_arn.partition(":role")[2].removesuffix(name_in(role_arn))


def name_in(arn: str) -> str:
    """A role's or policy's name, without its path."""
    return arn.rpartition("/")[2]


def dns_suffix(region: str) -> str:
    known = (suffix for prefix, suffix in _DNS_SUFFIXES.items() if region.startswith(prefix))
    return next(known, "amazonaws.com")

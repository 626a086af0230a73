"""Faults of a ZUser or ZGroup that show without looking at the cluster."""

from collections.abc import Iterator
from datetime import timedelta

from common import names, selectors
from common.families.people.models import Grants, RoleGrant, ZGroupSpec, ZUserSpec
from common.findings import Finding, invalid
from common.text import quote
from common.times import parse_duration, parse_time

# The API server's own bounds on a TokenRequest.
SHORTEST_TOKEN = timedelta(minutes=10)
LONGEST_TOKEN = timedelta(seconds=2**32)


def check_user(name: str, spec: ZUserSpec) -> Iterator[Finding]:
    if name == "default":
        yield invalid(
            "metadata.name",
            '"default" is the ServiceAccount that every Pod in the namespace runs as',
            "choose another name",
        )
    elif name:
        yield from names.SUBDOMAIN.check("metadata.name", name, "ServiceAccount name")
    if spec.group is not None:
        yield from names.SUBDOMAIN.check("spec.group", spec.group, "ZGroup name")
    yield from _check_grants(spec)
    yield from check_username(spec.username)
    yield from check_token_ttl(spec.token_ttl)
    if spec.expires_at is not None and parse_time(spec.expires_at) is None:
        yield invalid(
            "spec.expiresAt",
            f"{quote(spec.expires_at)} is not an RFC 3339 time",
            "write it like 2030-01-01T00:00:00Z",
        )


def check_group(spec: ZGroupSpec) -> Iterator[Finding]:
    yield from _check_grants(spec)
    for position, secret in enumerate(spec.secrets):
        yield from names.SUBDOMAIN.check(f"spec.secrets[{position}]", secret, "Secret name")


def check_username(username: str | None) -> Iterator[Finding]:
    if username and username.startswith("system:"):
        yield invalid(
            "spec.username",
            f'{quote(username)} starts with "system:", which Kubernetes reserves',
            "use the name that your identity provider gives the person",
        )


def check_token_ttl(text: str) -> Iterator[Finding]:
    field, ttl = "spec.tokenTTL", parse_duration(text)
    if ttl is None:
        fix = 'use the units h, m and s, as in 168h for a week, or "0" for no stored token'
        yield invalid(field, f"{quote(text)} is not a duration", fix)
    elif ttl and ttl < SHORTEST_TOKEN:
        fix = 'use 10m or more, or "0" for no stored token'
        yield invalid(field, f"{quote(text)} is shorter than any token Kubernetes issues", fix)
    elif ttl > LONGEST_TOKEN:
        fix = "use a shorter life; the token is renewed"
        yield invalid(field, f"{quote(text)} is longer than any token Kubernetes issues", fix)


def check_placement(field: str, role: RoleGrant) -> Iterator[Finding]:
    """Faults that leave it unclear where a role is meant to be bound."""
    if role.namespace_selector is None:
        return
    if role.namespaces:
        yield invalid(
            field,
            f"{quote(role.name)} has both namespaces and a namespaceSelector",
            "keep one, or list the role twice",
        )
    if selectors.is_empty(role.namespace_selector):
        yield invalid(
            f"{field}.namespaceSelector",
            f"the selector for {quote(role.name)} is empty, and would match every namespace",
            "add matchLabels, or use clusterRoles to grant it everywhere",
        )
    yield from selectors.check(f"{field}.namespaceSelector", role.namespace_selector)


def _check_grants(spec: Grants) -> Iterator[Finding]:
    for position, role in enumerate(spec.roles):
        field = f"spec.roles[{position}]"
        yield from names.PATH_SEGMENT.check(f"{field}.name", role.name, "role name")
        for index, namespace in enumerate(role.namespaces or ()):
            yield from names.LABEL.check(f"{field}.namespaces[{index}]", namespace, "namespace")
        yield from check_placement(field, role)
    for position, name in enumerate(spec.cluster_roles):
        yield from names.PATH_SEGMENT.check(f"spec.clusterRoles[{position}]", name, "role name")

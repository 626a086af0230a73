"""Admission for the three kinds of AWS identity."""

from collections.abc import Iterator

from common import selectors
from common.definition import Definition
from common.families.cluster_api import identities
from common.families.cluster_api.aws_identity import CONTROLLER, ROLE, STATIC
from common.families.cluster_api.identities import DEFAULT_IDENTITY, Identity
from common.families.cluster_api.models import (
    CONTROLLER_IDENTITY,
    IdentitySpec,
    RoleIdentitySpec,
    StaticIdentitySpec,
)
from common.findings import Finding, invalid, warning
from common.kube.objects import Obj, dig, with_defaults
from common.model import M, parse_spec
from common.settings import Gate
from common.text import enumerate_some, quote
from webhook.rule import Check, Context, Request, Rule
from webhook.warnings import warn_if_missing

# Makes `clusterctl move` take the identity along.
_MOVE_LABEL = "clusterctl.cluster.x-k8s.io/move-hierarchy"
_AUDIENCE = "spec.allowedNamespaces"
_SOURCE = "spec.sourceIdentityRef"


def check_reference(field: str, identity: Identity, context: Context) -> Iterator[Finding]:
    """A ref from a cluster or from a role identity."""
    if identity.kind == CONTROLLER_IDENTITY:
        yield from _check_default_name(f"{field}.name", identity.name)
        made_on_demand = Gate.AUTO_CONTROLLER_IDENTITY in context.settings.gates
        if made_on_demand or identity != DEFAULT_IDENTITY:
            return
    yield from warn_if_missing(context.view, field, identity.kind, "", identity.name)


def check_length(field: str, links: int) -> Iterator[Finding]:
    if links > identities.LONGEST_CHAIN:
        problem = f"makes a chain of more than {identities.LONGEST_CHAIN} identities"
        yield invalid(field, problem, "take the credentials from one nearer the chain's end")


def _check_default_name(field: str, name: str) -> Iterator[Finding]:
    if name != DEFAULT_IDENTITY.name:
        problem = f"there is one controller identity, and it is not called {quote(name)}"
        yield invalid(field, problem, 'use the name "default"')


def _mutate(request: Request, _: Context) -> Obj:
    return with_defaults(request.obj, {"metadata": {"labels": {_MOVE_LABEL: ""}}})


def _check_audience(identity: Obj) -> Iterator[Finding]:
    allowed = parse_spec(IdentitySpec, identity).allowed_namespaces
    if allowed and allowed.selector:
        yield from selectors.check(f"{_AUDIENCE}.selector", allowed.selector)
    if identities.audience_of(identity) == identities.NOBODY:
        fix = "list namespaces, select them by label, or write {} for all of them"
        yield warning(_AUDIENCE, "no namespace may use this identity", fix, code="unusable")


def _validate_controller(request: Request[IdentitySpec], _: Context) -> Iterator[Finding]:
    yield from _check_default_name("metadata.name", request.name)
    yield from _check_audience(request.obj)
    if request.old and identities.audience_of(request.old) != identities.audience_of(request.obj):
        yield invalid(
            _AUDIENCE,
            "the controller identity's namespaces cannot change",
            "delete it and create it anew, within the minute that the controller waits",
        )


def _validate_role(request: Request[RoleIdentitySpec], context: Context) -> Iterator[Finding]:
    request.require_readable()
    yield from _check_audience(request.obj)
    source = identities.source_of(request.obj)
    if source is None:
        fix = 'name the identity that assumes the role, such as the controller identity "default"'
        yield invalid(_SOURCE, "is required", fix)
        return
    links, itself = (
        list(identities.chain_from(source, context.view)),
        Identity(request.kind, request.name),
    )
    if itself in links:
        cycle = " -> ".join(
            quote(each.name) for each in [itself, *links[: links.index(itself) + 1]]
        )
        fix = "end the chain at a static identity or the controller identity"
        yield invalid(_SOURCE, f"closes the cycle {cycle}", fix)
    else:
        yield from check_length(_SOURCE, len(links) + 1)
        yield from check_reference(_SOURCE, source, context)


def _validate_static(request: Request[StaticIdentitySpec], _: Context) -> Iterator[Finding]:
    yield from _check_audience(request.obj)
    stored = dig(request.old, "spec", "secretRef")
    if request.old and dig(request.obj, "spec", "secretRef") != stored:
        yield invalid(
            "spec.secretRef",
            f"is {quote(stored)} and cannot change",
            "put the new credentials in that Secret, or create another identity",
        )


def _on_delete(request: Request, context: Context) -> Iterator[Finding]:
    view = context.view
    chain = list(identities.dependants_of(Identity(request.kind, request.name), view))
    clusters = [
        f"{kind.name} {quote(key)}"
        for kind, index in identities.CLUSTERS_BY_IDENTITY.items()
        for identity in chain
        for key in view.find_keys(index, str(identity))
    ]
    if users := [*sorted(clusters), *sorted(map(str, chain[1:]))]:
        problem = f"is in use by {enumerate_some(users, 3)}"
        yield warning(
            "metadata.name",
            problem,
            "they cannot reach AWS until it is created again",
            code="in-use",
        )


def _rule(definition: Definition[M], validate: Check[M]) -> Rule[M]:
    return Rule(
        definition=definition,
        reads=(*identities.IDENTITY_KINDS, *identities.CLUSTER_KINDS),
        mutate=_mutate,
        validate=validate,
        on_delete=_on_delete,
    )


RULES = (
    _rule(CONTROLLER, _validate_controller),
    _rule(ROLE, _validate_role),
    _rule(STATIC, _validate_static),
)

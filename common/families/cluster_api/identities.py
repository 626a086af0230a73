"""Which AWS identities a cluster uses, and which namespaces may use an identity."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from common import selectors
from common.families.cluster_api.models import (
    AWS_CLUSTER,
    AWS_CONTROL_PLANE,
    CONTROLLER_IDENTITY,
    ROLE_IDENTITY,
    STATIC_IDENTITY,
    IdentitySpec,
)
from common.kube.kinds import Kind
from common.kube.memo import remembered
from common.kube.meta import LabelSelector
from common.kube.objects import Obj, dig, name_of
from common.kube.store import Index
from common.kube.view import View
from common.model import parse_spec
from common.text import quote

IDENTITY_KINDS = (CONTROLLER_IDENTITY, ROLE_IDENTITY, STATIC_IDENTITY)
CLUSTER_KINDS = (AWS_CLUSTER, AWS_CONTROL_PLANE)
LONGEST_CHAIN = 32
"""Far beyond real use, as each link costs Cluster API a call to STS. It bounds a review's work."""


class Identity(NamedTuple):
    kind: Kind
    name: str

    def __str__(self) -> str:
        return f"{self.kind.name} {quote(self.name)}"


DEFAULT_IDENTITY = Identity(CONTROLLER_IDENTITY, "default")


def identity_in(ref: object) -> Identity | None:
    kind = next((each for each in IDENTITY_KINDS if each.name == dig(ref, "kind")), None)
    return Identity(kind, str(dig(ref, "name"))) if kind else None


def identity_of_cluster(cluster: Obj) -> Identity:
    return identity_in(dig(cluster, "spec", "identityRef")) or DEFAULT_IDENTITY


def source_of(role_identity: Obj) -> Identity | None:
    return identity_in(dig(role_identity, "spec", "sourceIdentityRef"))


ROLES_BY_SOURCE = Index(ROLE_IDENTITY, lambda role: [str(source_of(role))])
CLUSTERS_BY_IDENTITY = {
    kind: Index(kind, lambda cluster: [str(identity_of_cluster(cluster))]) for kind in CLUSTER_KINDS
}


def chain_from(start: Identity | None, view: View) -> dict[Identity, Obj | None]:
    """An identity and each that it takes its credentials from, up to a missing one or a repeat.

    A chain that is too long is cut one link after LONGEST_CHAIN.
    """
    chain: dict[Identity, Obj | None] = {}
    link = start
    while link is not None and link not in chain and len(chain) <= LONGEST_CHAIN:
        found, source = _follow(view, link)
        chain[link], link = found, source
    return chain


@remembered
def _follow(view: View, link: Identity) -> tuple[Obj | None, Identity | None]:
    found = view.confirm(link.kind, "", link.name) if view.serves(link.kind) else None
    return found, source_of(found) if found and link.kind == ROLE_IDENTITY else None


def dependants_of(identity: Identity, view: View) -> Iterator[Identity]:
    """The identity itself, and each role identity whose chain passes through it."""
    seen, pending = {identity}, [identity]
    while pending:
        source = pending.pop()
        yield source
        roles = view.find(ROLES_BY_SOURCE, str(source))
        fresh = {Identity(ROLE_IDENTITY, name_of(role)) for role in roles} - seen
        seen |= fresh
        pending += fresh


@dataclass(frozen=True)
class Audience:
    """What `allowedNamespaces` means. Two spellings of one meaning are equal."""

    everyone: bool = False
    names: frozenset[str] = frozenset()
    tests: frozenset[tuple[str, str, frozenset[str]]] = frozenset()
    """The selector, as (key, operator, values)."""

    def allows(self, namespace: str, labels: Mapping[str, str]) -> bool:
        selected = self.tests and all(selectors.passes(labels, *test) for test in self.tests)
        return self.everyone or namespace in self.names or bool(selected)


NOBODY = Audience()


def audience_of(identity: Obj) -> Audience:
    """Only what is wholly unset means everyone: an empty list or an empty map means nobody."""
    allowed = parse_spec(IdentitySpec, identity).allowed_namespaces
    if allowed is None:
        return NOBODY
    selector = allowed.selector or LabelSelector.model_validate({})
    if allowed.names is None and not selector.model_fields_set:
        return Audience(everyone=True)
    tests = {(key, "In", frozenset([value])) for key, value in selector.match_labels.items()}
    tests |= {(t.key, t.operator, frozenset(t.values)) for t in selector.match_expressions}
    return Audience(names=frozenset(allowed.names or ()), tests=frozenset(tests))

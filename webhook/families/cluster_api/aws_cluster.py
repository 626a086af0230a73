"""Admission for the `identityRef` of AWSCluster and AWSManagedControlPlane."""

from collections.abc import Iterator

from common.families.cluster_api import identities
from common.families.cluster_api.aws_cluster import MANAGED, PLAIN
from common.families.cluster_api.identities import DEFAULT_IDENTITY, Audience, Identity
from common.families.cluster_api.models import (
    CONTROLLER_IDENTITY,
    AWSClusterSpec,
)
from common.findings import Finding, invalid
from common.kube import kinds
from common.kube.memo import remembered
from common.kube.objects import Obj, annotations_of, dig, labels_of, with_defaults
from common.kube.view import View
from common.settings import Gate
from common.text import quote
from webhook.families.cluster_api.aws_identity import check_length, check_reference
from webhook.rule import Context, Request, Rule

_FIELD = "spec.identityRef"
_ALLOW_CHANGE = "grantkeeper.dev/allow-identity-change"


def _has_ref(cluster: Obj | None) -> bool:
    return dig(cluster, "spec", "identityRef") is not None


def _mutate(request: Request[AWSClusterSpec], _: Context) -> Obj:
    # Filling in a removed ref would silently move the cluster to the controller's credentials.
    if _has_ref(request.obj) or _has_ref(request.old):
        return request.obj
    ref = {"kind": DEFAULT_IDENTITY.kind.name, "name": DEFAULT_IDENTITY.name}
    return with_defaults(request.obj, {"spec": {"identityRef": ref}})


def _validate(request: Request[AWSClusterSpec], context: Context) -> Iterator[Finding]:
    request.require_readable()
    identity = identities.identity_of_cluster(request.obj)
    before = identities.identity_of_cluster(request.old) if request.old else None
    yield from check_reference(_FIELD, identity, context)
    if identity != before:
        yield from _check_chain(identity, request.namespace, context)
    if before is None or _ALLOW_CHANGE in annotations_of(request.obj):
        return
    confirm = f"keep it, or confirm with the annotation {_ALLOW_CHANGE}"
    if _has_ref(request.old) and not _has_ref(request.obj):
        problem = f"removes the ref to {before}"
        if before.kind != CONTROLLER_IDENTITY:
            problem += ", which means using the controller's own credentials"
        yield invalid(_FIELD, problem, confirm)
    elif identity.kind == CONTROLLER_IDENTITY != before.kind:
        problem = f"would move the cluster from {before} to the controller's own credentials"
        yield invalid(_FIELD, problem, confirm)


def _check_chain(identity: Identity, namespace: str, context: Context) -> Iterator[Finding]:
    chain = identities.chain_from(identity, context.view)
    yield from check_length(_FIELD, len(chain))
    for link, found in chain.items():
        if found and _excludes(_audience(context.view, link), namespace, context):
            through = "" if link == identity else f", from which {identity} takes its credentials,"
            yield invalid(
                _FIELD,
                f"{link}{through} does not allow namespace {quote(namespace)}",
                "ask an administrator to add it to the identity's spec.allowedNamespaces",
            )


@remembered
def _audience(view: View, identity: Identity) -> Audience:
    found = view.confirm(identity.kind, "", identity.name)
    return identities.audience_of(found) if found else identities.NOBODY


def _excludes(audience: Audience, namespace: str, context: Context) -> bool:
    if not audience.tests:
        return not audience.allows(namespace, {})
    # The namespace may have been labelled a moment ago. Files may not describe it at all.
    read = context.cluster.fetch if context.cluster else context.view.get
    found = read(kinds.NAMESPACE, "", namespace)
    return found is not None and not audience.allows(namespace, labels_of(found))


RULES = tuple(
    Rule(
        definition=definition,
        gate=gate,
        reads=(*identities.IDENTITY_KINDS, kinds.NAMESPACE),
        mutate=_mutate,
        validate=_validate,
    )
    for definition, gate in ((PLAIN, None), (MANAGED, Gate.EKS))
)

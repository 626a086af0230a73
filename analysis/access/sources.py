"""Where an inventory comes from: a cluster, files, or files on top of a cluster."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from analysis.access.inventory import Inventory
from analysis.check import types
from analysis.check.engine import Engine
from analysis.check.report import misnamed_in
from analysis.check.view import FileView
from analysis.files.document import Note
from analysis.files.read import Manifests
from common import catalog
from common.definition import Provenance
from common.errors import GrantkeeperError, UsageError
from common.kube import kinds
from common.kube.client import Client
from common.kube.errors import ApiError, NotServedError
from common.kube.kinds import Kind
from common.kube.objects import Key, Obj, new_object
from common.kube.view import Snapshot, View
from common.rbac.subjects import RBAC_KINDS
from common.settings import ConsumerScope, WebhookSettings
from common.times import now

KINDS = (
    *RBAC_KINDS,
    kinds.NAMESPACE,
    kinds.SERVICE_ACCOUNT,
    *(each.kind for each in catalog.definitions() if each.provenance is not Provenance.STAND_IN),
)
"""The kinds that bear on access."""

_AGGREGATE_TO = "rbac.authorization.k8s.io/aggregate-to-"


def from_cluster(client: Client, scope: ConsumerScope) -> Inventory:
    with ThreadPoolExecutor(4) as pool:
        listings = pool.map(lambda kind: _list(client, kind), KINDS)
        view = Snapshot(obj for listing in listings for obj in listing)
    return Inventory(view, now(), _settings(scope))


def _list(client: Client, kind: Kind) -> list[Obj]:
    try:
        return list(client.list(kind))
    except NotServedError:
        return []
    except ApiError as error:
        if error.code != 403:
            raise
        # An answer from part of the cluster would pass for the whole truth.
        raise GrantkeeperError(
            f"{error}; the answer needs list on {kind.resource} in all namespaces"
        ) from error


def from_files(
    manifests: Manifests, scope: ConsumerScope, namespace: str, *, cluster: View | None = None
) -> Inventory:
    """Raises UsageError if the files could not be applied, since then no answer would be true."""
    view = _starting_from(cluster)
    engine = Engine(view, _settings(scope), now(), namespace, cluster)
    entries = engine.load(each for each in manifests.documents if types.kind_of(each.body) in KINDS)
    engine.validate(entries)
    refusals = [note for entry in entries for note in entry.notes() if note.finding.refuses]
    _require_none([*manifests.unreadable, *misnamed_in(manifests), *refusals])
    return Inventory(view, now(), _settings(scope))


def from_base(manifests: Manifests, scope: ConsumerScope, namespace: str) -> Inventory:
    """No rule is run, so that a change which mends the base can be compared with it."""
    _require_none(manifests.unreadable)
    view = _starting_from(None)
    for entry in Engine(view, _settings(scope), now(), namespace).load(manifests.documents):
        if not entry.is_sound:
            view.store(entry.request.kind).remove(Key(entry.request.namespace, entry.request.name))
    return Inventory(view, now(), _settings(scope))


def _settings(scope: ConsumerScope) -> WebhookSettings:
    """An installation may have raised any quota, so judging them is left to `check`."""
    return WebhookSettings(
        consumer_scope=scope,
        max_consumer_namespaces=sys.maxsize,
        max_trust_policy_size=sys.maxsize,
        max_managed_policies=sys.maxsize,
    )


def _require_none(faults: list[Note]) -> None:
    if faults:
        more = f" (and {len(faults) - 1} more)" if faults[1:] else ""
        raise UsageError(f"{faults[0]}{more}")


def _starting_from(cluster: View | None) -> FileView:
    view = FileView()
    if cluster is None:
        for role in _aggregated_roles():
            view.add(kinds.CLUSTER_ROLE, role)
        return view
    for kind in KINDS:
        for obj in cluster.objects(kind):
            view.add(kind, obj)
    return view


def _aggregated_roles() -> Iterator[Obj]:
    """Kubernetes' own, without their rules: files can only add to those."""
    for name, part_of in (("view", "edit"), ("edit", "admin"), ("admin", None)):
        rule = {"clusterRoleSelectors": [{"matchLabels": {_AGGREGATE_TO + name: "true"}}]}
        role = new_object(kinds.CLUSTER_ROLE, "", name, aggregationRule=rule)
        role["metadata"]["labels"] = {_AGGREGATE_TO + part_of: "true"} if part_of else {}
        yield role

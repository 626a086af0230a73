"""Who may give a kube-bind consumer more."""

import pytest

from common.families.kube_bind.exports import Resource
from common.families.kube_bind.grants import export_rule, schema_rule
from common.families.kube_bind.models import (
    BOUND_SCHEMA,
    CLUSTER_BINDING,
    RESOURCE_SCHEMA,
    SERVICE_EXPORT,
)
from common.kube import kinds
from common.kube.objects import new_object
from devtools.sandbox.kubectl import as_yaml
from tests.support.kubectl import assert_refused, unique
from tests.support.tenants import rule

GROUP = "example.com"
SERVER_SIDE = ("--server-side", "--force-conflicts")


@pytest.fixture
def user(api, namespace):
    """Holds everything in the namespace, and only widgets cluster-wide."""
    name = unique("owner")
    api.bind(name, "cluster-admin", namespace)
    api.allow(name, "", export_rule(Resource(GROUP, "widgets", True)))
    return name


@pytest.fixture
def owner(kubectl, user):
    return kubectl.as_user(user)


def schema(plural, namespace="", name=None):
    kind = BOUND_SCHEMA if namespace else RESOURCE_SCHEMA
    spec = {"group": GROUP, "names": {"plural": plural}, "scope": "Namespaced"}
    return new_object(kind, namespace, name or f"{plural}.{GROUP}", spec=spec)


def export(namespace, *plurals, entries=()):
    resources = [{"group": GROUP, "resource": plural} for plural in plurals] + list(entries)
    return new_object(SERVICE_EXPORT, namespace, "e", spec={"resources": resources})


def cluster_binding(namespace):
    return new_object(CLUSTER_BINDING, namespace, "cluster", spec={})


def test_an_export_takes_the_rights_cluster_wide_or_escalate(api, kubectl, owner, user, namespace):
    owner.apply(schema("widgets", namespace), schema("vaults", namespace))
    wider = export(namespace, "widgets", "vaults")
    texts = ("spec.resources[1]", f"vaults.{GROUP} cluster-wide", "escalate on clusterroles")
    assert_refused(owner.create(wider, check=False), *texts)
    owner.apply(export(namespace, "widgets"))
    owner.refuses(wider, *texts)
    assert_refused(owner.apply(wider, flags=SERVER_SIDE, check=False), *texts)
    assert_refused(owner("replace", "-f", "-", stdin=as_yaml(wider), check=False), *texts)
    owner.refuses(export(namespace, "widgets", "unknowns"), "does not exist yet")

    kubectl.apply(export(namespace, "widgets", "vaults", "unknowns"))
    owner.apply(export(namespace, "unknowns", "vaults"))
    api.allow(user, "", rule("escalate", kinds.CLUSTER_ROLE))
    owner.apply(export(namespace, "safes"))


def test_a_schema_cannot_be_turned_on_another_resource(api, kubectl, owner, user, namespace):
    name = unique("schema")
    api.allow(user, "", rule("get create patch delete", RESOURCE_SCHEMA))
    owner.apply(schema("vaults", name=name))
    owner.apply(schema("widgets", name=name))
    owner.apply(export(namespace, entries=[{"name": name, "type": "APIResourceSchema"}]))
    owner.refuses(schema("vaults", name=name), f'may not export "vaults.{GROUP}"')
    owner.delete("apiresourceschema", name)
    owner.refuses(schema("vaults", name=name), f'may not export "vaults.{GROUP}"')


def test_a_bound_schema_cannot_hide_behind_its_name(kubectl, owner, namespace):
    owner.refuses(schema("vaults", namespace, f"widgets.{GROUP}"), "may not export")
    owner.apply(schema("widgets", namespace, f"vaults.{GROUP}"))
    owner.refuses(export(namespace, "vaults"), f'may not export "vaults.{GROUP}"')


def test_a_cluster_binding_takes_all_that_its_consumer_gains(api, kubectl, owner, user, namespace):
    kubectl.apply(schema("widgets", namespace), schema("vaults", namespace))
    kubectl.apply(export(namespace, "widgets", "vaults"))
    owner.refuses(cluster_binding(namespace), "apiresourceschemas", 'APIServiceExport "e"')
    api.allow(user, "", schema_rule())
    owner.apply(export(namespace, "widgets"))
    owner.apply(cluster_binding(namespace))

    kubectl.apply(export(namespace, "vaults"))
    owner.patch("clusterbinding", "cluster", {"spec": {"providerPrettyName": "Ours"}})
    paused = owner("annotate", "clusterbinding/cluster", "grantkeeper.dev/paused=", check=False)
    assert_refused(paused, "pausing", f"vaults.{GROUP}")
    owner.delete("clusterbinding", "cluster")


def test_a_cluster_binding_takes_the_right_to_bind_kube_binder(api, namespace):
    user = unique("clerk")
    api.allow(user, "", rule("escalate", kinds.CLUSTER_ROLE), rule("create", CLUSTER_BINDING))
    code, message = api.try_as(user, cluster_binding(namespace))
    assert (code, 'may not grant ClusterRole "kube-binder"' in message) == (403, True)
    bind = rule("bind", kinds.CLUSTER_ROLE, "kube-binder")
    api.allow(user, namespace, rule("create", kinds.ROLE_BINDING), bind)
    assert api.try_as(user, cluster_binding(namespace)) == (201, "")

import pytest

from common import catalog
from common.kube import kinds
from common.kube.objects import name_of, new_object
from common.kube.view import Snapshot
from common.settings import WebhookSettings
from common.times import now
from tests.support.kube_bind import cluster_binding, export, exported, schema, service_namespace
from webhook.admission import Admission
from webhook.rule import Context, Operation, Request

HOME = "acme"
BINDING = cluster_binding(namespace=HOME)


def review(obj, *cluster, old=None, operation=None, **settings):
    """The object as it would be stored, and the findings as text."""
    kind = catalog.find_kind(obj["apiVersion"], obj["kind"])
    context = Context(view=Snapshot(cluster), settings=WebhookSettings(**settings), now=now())
    admission = Admission(context.settings)
    asked = {
        "kind": kind,
        "operation": operation or (Operation.UPDATE if old else Operation.CREATE),
        "namespace": HOME if kind.namespaced else "",
        "name": name_of(obj),
        "old": old,
    }
    stored = admission.mutate(Request(obj=obj, **asked), context)
    findings = admission.validate(Request(obj=stored, **asked), context)
    return stored, [f"{finding.severity} {finding}" for finding in findings]


def verdict(*args, **options):
    return "\n".join(review(*args, **options)[1])


def namespace(name, request=None):
    found = new_object(kinds.NAMESPACE, "", name)
    if request:
        found["metadata"]["annotations"] = {"kube-bind.io/api-service-namespace": request}
    return found


def test_a_binding_gets_its_defaults_and_keeps_what_it_says():
    stored, findings = review(cluster_binding(kubeconfigSecretRef={"name": "a"}), provider_name="P")
    reference = {"name": "a", "key": "kubeconfig"}
    assert stored["spec"] == {"kubeconfigSecretRef": reference, "providerPrettyName": "P"}
    assert findings == []


def test_the_secret_reference_cannot_change_but_may_be_left_out():
    old, _ = review(cluster_binding(kubeconfigSecretRef={"name": "a"}))
    changed = cluster_binding(kubeconfigSecretRef={"name": "b"})
    assert "invalid spec.kubeconfigSecretRef: cannot change" in verdict(changed, old=old)
    assert review(cluster_binding(), old=old) == (old, [])


def test_a_misnamed_binding_is_refused_but_a_stored_one_can_be_updated():
    stored, findings = review(cluster_binding("other"))
    assert findings[0].startswith("invalid metadata.name")
    assert verdict(stored, old=stored) == ""


def test_an_export_lists_every_fault_even_before_its_schemas_exist():
    entries = [
        {"resource": "secrets"},
        {"group": "*", "resource": "*"},
        {"group": "zelda.io", "resource": "zusers"},
        {"name": "a", "resource": "b"},
    ]
    fields = [line.split(":")[0] for line in review(export("x", resources=entries))[1]]
    assert fields == [
        f"invalid spec.resources{field}"
        for field in ("[0].group", "[1].group", "[1].resource", "[2].group", "[3]")
    ]


def test_an_export_is_refused_for_what_a_stored_schema_reaches():
    stored = schema("secrets", "", name="ants.example.com", older=True)
    found = verdict(export("ants", older=True), stored)
    assert found.startswith('invalid spec.resources[0]: in APIResourceSchema "ants.example.com"')


def test_a_missing_schema_is_a_warning_with_the_closest_name():
    found = verdict(export("antz"), schema("ants", namespace=HOME))
    assert found.startswith("warning spec.resources[0]")
    assert 'did you mean "ants.example.com"?' in found


def test_what_will_not_be_granted_is_a_warning():
    wide = schema("ants", scope="Cluster", namespace=HOME)
    findings = review(export("ants", permissionClaims=[{"resource": "secrets"}]), wide)[1]
    fields = [line.split(":")[0] for line in findings]
    assert fields == ["warning spec.resources[0]", "warning spec.permissionClaims[0]"]
    assert "does not exist" in verdict(cluster_binding(), export("bees", namespace=HOME))


@pytest.mark.parametrize("older", [False, True])
def test_a_schema_may_not_reach_a_built_in_group_and_deleting_one_warns(older):
    assert "invalid spec.group" in verdict(schema("deployments", "apps", older=older))
    described, user = exported("ants", older=older, namespace=HOME)
    assert verdict(described) == ""
    assert '"acme/ants"' in verdict(described, user, operation=Operation.DELETE)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("a.b", "not a valid"), ("x" * 59, "at most 58"), ("b", "exists"), ("c-d", "exists")],
)
def test_a_request_for_an_invalid_or_taken_namespace_is_refused(name, cause):
    taken = namespace("acme-b"), namespace("acme-c-d", "acme-c/d")
    found = verdict(service_namespace(name), BINDING, *taken)
    assert found.startswith("invalid metadata.name")
    assert cause in found


def test_the_cap_counts_namespaces_that_outlived_their_request():
    held = BINDING, service_namespace("a", HOME), namespace("acme-b", "acme/b")
    assert "limit of 2" in verdict(service_namespace("c"), *held, max_consumer_namespaces=2)
    assert verdict(service_namespace("b"), *held, max_consumer_namespaces=2) == ""
    assert verdict(held[1], *held, old=held[1], max_consumer_namespaces=0) == ""


def test_a_request_without_a_binding_is_a_warning():
    assert verdict(service_namespace("a")).startswith("warning metadata.namespace: ClusterBinding")

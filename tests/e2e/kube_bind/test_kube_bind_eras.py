"""Both scopes on both eras of kube-bind's real CRDs, installed under a running controller."""

import json

import pytest

from tests.support.kube_bind import (
    agent_of,
    bind,
    claim,
    export,
    exported,
    heartbeat,
    may,
    report,
    schema,
    wait_for,
)
from tests.support.kubectl import unique
from tests.support.soak import long_form
from tests.support.waiting import eventually

CRDS = [
    f"{plural}.kube-bind.io"
    for plural in (
        "apiservicenamespaces",
        "clusterbindings",
        "apiserviceexports",
        "boundschemas",
        "apiresourceschemas",
    )
]


@pytest.fixture(scope="module")
def sandbox(new_module_sandbox):
    return new_module_sandbox(without_crds=["kube-bind.io"], start_moto=False)


@pytest.fixture(scope="module", params=["older", "newer"])
def older(request, upstream, sandbox):
    sandbox.remove_crds(*CRDS)
    sandbox.install_crds(upstream / "kube-bind" / request.param / "crds")
    return request.param == "older"


def rights(kubectl, namespace):
    """What the API server says that the consumer may do there, beyond what anyone may."""
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectRulesReview",
        "spec": {"namespace": namespace},
    }
    flags = ("-o", "json", "--validate=false")
    rules = agent_of(kubectl).create(review, flags=flags).json()["status"]["resourceRules"]
    return {
        resource: set(rule["verbs"])
        for rule in rules
        for resource in rule["resources"]
        if not resource.startswith("selfsubject")
    }


def expected(*plurals):
    read = {"get", "list", "watch"}
    use = read | {"create", "update", "patch", "delete"}
    return {"apiresourceschemas": read} | dict.fromkeys(plurals, use)


def test_namespaced_scope_grants_exactly_the_exports_and_never_cluster_wide(
    sandbox, older, kubectl
):
    wide = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings"
    start = kubectl("get", "--raw", f"{wide}?limit=1").json()["metadata"]["resourceVersion"]
    bind(kubectl, *exported("ants", older=older), schema("bees", older=older))
    space = claim(kubectl, "a")
    eventually(lambda: rights(kubectl, space) == expected("ants"))
    assert rights(kubectl, "default") == {}
    assert not may(kubectl, "list", "ants", kubectl.namespace)
    kubectl.apply(export("bees", older=older))
    eventually(lambda: rights(kubectl, space) == expected("ants", "bees"))
    kubectl.delete("apiserviceexport", "ants")
    eventually(lambda: rights(kubectl, space) == expected("bees"))
    report(agent_of(kubectl), **heartbeat())
    wait_for(kubectl, "Ready")
    assert kubectl.get("clusterbindings.v1alpha1.kube-bind.io", "cluster")["status"]
    # The watch replays the whole test. The marker shows that it would have seen a binding.
    kubectl("create", "clusterrolebinding", marker := unique("marker"), "--clusterrole=view")
    watch = kubectl("get", "--raw", f"{wide}?watch=1&resourceVersion={start}&timeoutSeconds=1")
    events = map(json.loads, watch.stdout.splitlines())
    assert [event["object"]["metadata"]["name"] for event in events] == [marker]


def test_cluster_scope_grants_everywhere_until_the_scope_is_narrowed(sandbox, older, kubectl):
    nodes = unique("hives")
    with sandbox.reconfigured(sandbox.controller, "--consumer-scope=Cluster"):
        bind(
            kubectl, *exported("ants", older=older), *exported(nodes, older=older, scope="Cluster")
        )
        eventually(lambda: rights(kubectl, "default") == expected("ants", nodes))
        assert may(kubectl, "list", nodes)
        space = claim(kubectl, "a")
        assert kubectl.within(space).items("rolebindings") == []
        for kind in ("clusterrole", "clusterrolebinding"):
            found = kubectl.get(kind, f"kube-binder-{kubectl.namespace}")
            (owner,) = found["metadata"]["ownerReferences"]
            assert (owner["kind"], owner["name"]) == ("Namespace", kubectl.namespace)
    eventually(lambda: rights(kubectl, "default") == {})
    eventually(lambda: rights(kubectl, space) == expected("ants"))


@pytest.mark.parametrize("older", [pytest.param("older", marks=long_form), "newer"], indirect=True)
def test_removing_the_crds_revokes_access_and_keeps_the_data(sandbox, upstream, older, kubectl):
    crds = upstream / "kube-bind" / ("older" if older else "newer") / "crds"
    bind(kubectl, *exported("ants", older=older))
    space, pid = claim(kubectl, "a"), sandbox.controller.pid
    kubectl.delete("crd", "--ignore-not-found", *CRDS)
    eventually(lambda: rights(kubectl, space) == {})
    sandbox.install_crds(crds)
    bind(kubectl, *exported("ants", older=older))
    assert kubectl.get("namespace", space)["status"]["phase"] == "Active"
    assert claim(kubectl, "a") == space
    assert sandbox.controller.pid == pid

"""APIServiceNamespaces, which consumers write themselves, down to metadata and status."""

from tests.support.kube_bind import (
    agent_of,
    bind,
    claim,
    exported,
    may,
    report,
    served_namespace,
    service_namespace,
)
from tests.support.waiting import eventually

ANNOTATION = "kube-bind.io/api-service-namespace"


def is_going(kubectl, name):
    found = kubectl.find("namespace", name)
    return found is None or found["status"]["phase"] == "Terminating"


def reported(kubectl, name, reason):
    eventually(lambda: reason in [e["reason"] for e in kubectl.events("apiservicenamespace", name)])


def test_a_request_gets_a_namespace_that_goes_when_it_does(kubectl, namespace):
    kubectl.warns(service_namespace("a"), 'ClusterBinding "cluster" does not exist')
    reported(kubectl, "a", "ClusterBindingNotFound")
    assert kubectl.find("namespace", f"{namespace}-a") is None
    bind(kubectl, *exported("ants"))
    space = served_namespace(kubectl, "a")
    assert space == f"{namespace}-a"
    assert (
        kubectl.get("namespace", space)["metadata"]["annotations"][ANNOTATION] == f"{namespace}/a"
    )
    assert kubectl.within(space).find("rolebinding", "kube-binder")
    assert space in agent_of(kubectl).delete("apiservicenamespace", "a").warnings[0]
    assert is_going(kubectl, space)


def test_a_name_or_a_status_gets_no_other_namespace_bound_or_deleted(sandbox, kubectl, namespace):
    bind(kubectl, *exported("ants"))
    agent, victim = agent_of(kubectl), f"{namespace}-system"
    kubectl("create", "namespace", victim)
    eventually(lambda: agent.can_i("create", "apiservicenamespaces"))
    agent.refuses(service_namespace("system"), f'"{victim}" already exists')
    with sandbox.without_admission():
        agent.create(service_namespace("system"))
    reported(kubectl, "system", "Conflict")
    space = claim(kubectl, "a")
    for name in ("system", "a"):
        report(kubectl, "apiservicenamespace", name, namespace=victim)
    eventually(lambda: served_namespace(kubectl, "a") == space)
    eventually(lambda: not kubectl.get("apiservicenamespace", "system").get("status"))
    assert not may(kubectl, "get", "ants", victim)
    agent.delete("apiservicenamespaces", "system", "a")
    assert not is_going(kubectl, victim)
    assert ANNOTATION not in kubectl.get("namespace", victim)["metadata"].get("annotations", {})


def test_a_consumer_cannot_pause_its_way_out_of_a_revocation(kubectl):
    bind(kubectl, *exported("ants"))
    kept, dropped = claim(kubectl, "a"), claim(kubectl, "b")
    agent = agent_of(kubectl)
    agent("annotate", "apiservicenamespaces", "--all", "grantkeeper.dev/paused=")
    agent("label", "apiservicenamespaces", "--all", "cluster.x-k8s.io/watch-filter=none")
    agent.delete("apiservicenamespace", "b")
    assert is_going(kubectl, dropped)
    kubectl.delete("clusterbinding", "cluster")
    assert kubectl.within(kept).items("rolebindings") == []


def test_the_cap_holds_past_the_webhook_and_past_a_stripped_finalizer(sandbox, kubectl, namespace):
    def held():
        names = [each["metadata"]["name"] for each in kubectl.items("namespaces")]
        return [name for name in names if name.startswith(f"{namespace}-")]

    bind(kubectl, *exported("ants"))
    agent, orphan = agent_of(kubectl), claim(kubectl, "orphan")
    with sandbox.stopped(sandbox.controller):
        agent.patch("apiservicenamespace", "orphan", {"metadata": {"finalizers": None}})
        agent.delete("apiservicenamespace", "orphan")
        agent.create(*map(service_namespace, "abcdef"))
        sandbox.controller.restart("--max-consumer-namespaces=3")
        eventually(
            lambda: len(kubectl.items("events", "--field-selector=reason=LimitReached")) == 4
        )
        assert len(held()) == 3
        eventually(lambda: not may(kubectl, "get", "ants", orphan))
        sandbox.controller.restart()
    eventually(lambda: len(held()) == 7)


def test_a_shard_serves_the_requests_of_its_own_consumers(sandbox, kubectl, namespace):
    other = kubectl.within(kubectl.new_namespace())
    bind(kubectl)
    bind(other)
    kubectl("label", "clusterbinding", "cluster", "cluster.x-k8s.io/watch-filter=blue")
    with sandbox.reconfigured(sandbox.controller, "--watch-filter=blue"):
        stray = service_namespace("a")
        stray["metadata"]["labels"] = {"cluster.x-k8s.io/watch-filter": "blue"}
        other.create(stray)
        assert claim(kubectl, "a") == f"{namespace}-a"
        assert kubectl.find("namespace", f"{other.namespace}-a") is None


def test_deleting_the_consumers_own_namespace_takes_everything_with_it(kubectl, namespace):
    bind(kubectl, *exported("ants"))
    space = claim(kubectl, "a")
    kubectl.delete("namespace", namespace, "--wait=false")
    kubectl.wait_gone("clusterrole", f"kube-binder-{namespace}")
    eventually(lambda: is_going(kubectl, space))

"""kube-bind's objects for tests, each a default that arguments modify."""

import json

from common.times import format_time, now
from tests.support.kubectl import condition
from tests.support.waiting import eventually

GROUP = "example.com"


def _object(kind, name, namespace, **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": "kube-bind.io/v1alpha2", "kind": kind, "metadata": metadata, **fields}


def cluster_binding(name="cluster", namespace=None, **spec):
    return _object("ClusterBinding", name, namespace, spec=spec)


def service_namespace(name, namespace=None):
    return _object("APIServiceNamespace", name, namespace, spec={})


def schema(plural, group=GROUP, *, older=False, scope="Namespaced", name=None, namespace=None):
    version = {"name": "v1", "served": True, "storage": True}
    shape = {"type": "object"}
    spec = {
        "group": group,
        "names": {"plural": plural, "kind": "Thing"},
        "scope": scope,
        "informerScope": "Namespaced",
        "versions": [version | {"schema": {"openAPIV3Schema": shape} if older else shape}],
    }
    name = name or f"{plural}.{group}"
    if older:
        return _object("APIResourceSchema", name, None, spec=spec)
    return _object("BoundSchema", name, namespace, spec=spec)


def export(name, *plurals, group=GROUP, older=False, namespace=None, **spec):
    """Exports the plurals, or else the resource that it is named after."""
    entries = [
        {"name": f"{plural}.{group}", "type": "APIResourceSchema"}
        if older
        else {"group": group, "resource": plural, "versions": ["v1"]}
        for plural in plurals or [name]
    ]
    spec = {"informerScope": "Namespaced", "resources": entries} | spec
    if not older:
        spec["isolation"] = "Prefixed"
    return _object("APIServiceExport", name, namespace, spec=spec)


def exported(plural, *, older=False, namespace=None, **options):
    """A schema, and an export of it."""
    return (
        schema(plural, older=older, namespace=namespace, **options),
        export(plural, older=older, namespace=namespace),
    )


def heartbeat(interval="5m0s", at=None):
    return {"lastHeartbeatTime": format_time(at or now()), "heartbeatInterval": interval}


def agent_of(kubectl):
    return kubectl.as_account("kube-binder")


def may(kubectl, verb, plural, namespace="", group=GROUP):
    """Whether the consumer of kubectl's namespace may do this, by default in all namespaces.

    `kubectl auth can-i` cannot ask about a resource that has no CRD.
    """
    attributes = {"verb": verb, "group": group, "resource": plural, "namespace": namespace}
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {
            "user": f"system:serviceaccount:{kubectl.namespace}:kube-binder",
            "resourceAttributes": attributes,
        },
    }
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    answer = kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(review))
    return answer.json()["status"]["allowed"]


def wait_for(kubectl, type_, reason=None):
    """The ClusterBinding, once that condition is False for the reason, or with none True."""

    def reached():
        binding = kubectl.get("clusterbinding", "cluster")
        found = condition(binding, type_)
        assert (found["status"], found.get("reason")) == ("False" if reason else "True", reason)
        return binding

    return eventually(reached)


def bind(kubectl, *objects):
    """Apply the objects and a ClusterBinding, and wait until all of it is granted."""
    kubectl.apply(*objects, cluster_binding())
    return wait_for(kubectl, "AccessGranted")


def served_namespace(kubectl, name):
    return eventually(lambda: kubectl.get("apiservicenamespace", name)["status"]["namespace"])


def claim(kubectl, name):
    """Ask for a namespace as the agent does, and return its name."""
    # The authorizer may not have seen the agent's binding yet.
    eventually(lambda: agent_of(kubectl).create(service_namespace(name)))
    return served_namespace(kubectl, name)


def report(kubectl, kind="clusterbinding", name="cluster", **status):
    kubectl.patch(kind, name, {"status": status}, "--subresource=status")

"""A consumer cluster, whose account holds what is exported to it and nothing else."""

import json

from common.times import format_time, now
from devtools.demo.stage import Stage

_CRD = """
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: databases.example.com}
    spec:
      group: example.com
      names: {plural: databases, kind: Database}
      scope: Namespaced
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
"""
_DATABASE = """
    apiVersion: example.com/v1
    kind: Database
    metadata: {name: orders}
"""
_SERVICE = """
    apiVersion: kube-bind.io/v1alpha2
    kind: BoundSchema
    metadata: {name: databases.example.com, namespace: kube}
    spec: {group: example.com, names: {plural: databases}, scope: Namespaced}
    ---
    apiVersion: kube-bind.io/v1alpha2
    kind: APIServiceExport
    metadata: {name: databases, namespace: kube}
    spec:
      resources: [{group: example.com, resource: databases}]
    ---
    apiVersion: kube-bind.io/v1alpha2
    kind: ClusterBinding
    metadata: {name: cluster, namespace: kube}
"""
_SECRETS = """
    apiVersion: kube-bind.io/v1alpha2
    kind: APIServiceExport
    metadata: {name: secrets, namespace: kube}
    spec:
      resources: [{group: "", resource: secrets}]
"""
_AS_AGENT = "--as system:serviceaccount:kube:kube-binder"
_BINDING = "get clusterbinding cluster -n kube"


def play(stage: Stage) -> None:
    _export(stage)
    _heartbeat(stage)
    _withdrawal(stage)


def _request(name: str) -> str:
    return f"""
        apiVersion: kube-bind.io/v1alpha2
        kind: APIServiceNamespace
        metadata: {{name: {name}, namespace: kube}}
    """


def _export(stage: Stage) -> None:
    stage.scene(
        "A consumer cluster holds what is exported to it",
        "This provider exports databases to the kube-bind consumer in the namespace kube.",
    )
    stage.kubectl("create namespace kube")
    stage.apply(_CRD)
    stage.apply(_SERVICE, shows="clusterbinding.kube-bind.io/cluster created")
    stage.say("The consumer's agent asks for a namespace, and may use databases there alone.")
    stage.apply(_request("shop"), _AS_AGENT, shows="created", eventually=True)
    stage.kubectl("get apiservicenamespaces -n kube", shows="kube-shop", eventually=True)
    stage.apply(_DATABASE, f"{_AS_AGENT} -n kube-shop", shows="created", eventually=True)
    stage.kubectl(f"{_AS_AGENT} get databases -n default", fails=True, shows="Forbidden")
    stage.say("It cannot reach kube-system by asking for system, and nobody can export Secrets.")
    stage.apply(_request("system"), _AS_AGENT, fails=True, shows='"kube-system" already exists')
    stage.apply(_SECRETS, fails=True, shows="core API group")


def _heartbeat(stage: Stage) -> None:
    stage.scene("Silence is noticed", "The agent's first heartbeat makes the ClusterBinding ready.")
    _report(stage, "5m0s")
    stage.kubectl(_BINDING, shows="True", eventually=True)
    stage.say("Now it promises one every second, and sends no more.")
    _report(stage, "1s")
    stage.kubectl(_BINDING, shows="HeartbeatTimeout", eventually=True)


def _report(stage: Stage, interval: str) -> None:
    status = {"lastHeartbeatTime": format_time(now()), "heartbeatInterval": interval}
    patch = f"--subresource=status --type=merge -p '{json.dumps({'status': status})}'"
    stage.kubectl(f"{_AS_AGENT} patch clusterbinding cluster -n kube {patch}")


def _withdrawal(stage: Stage) -> None:
    stage.scene("A withdrawn export is revoked", "The consumer's namespace and its data stay.")
    stage.kubectl("delete apiserviceexport databases -n kube")
    listing = "get databases -n kube-shop"
    stage.kubectl(f"{_AS_AGENT} {listing}", fails=True, shows="Forbidden", eventually=True)
    stage.kubectl(listing, shows="orders")

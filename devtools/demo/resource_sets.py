"""A ClusterResourceSetBinding in the old form, from admission to the end of its Cluster."""

from devtools.demo.stage import Stage

_CLUSTER = """
    apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata:
      name: edge
      namespace: fleet
      finalizers: [cluster.cluster.x-k8s.io]
"""
_LEGACY_BINDING = """
    apiVersion: addons.cluster.x-k8s.io/v1beta2
    kind: ClusterResourceSetBinding
    metadata:
      name: edge
      namespace: fleet
      ownerReferences:
        - apiVersion: cluster.x-k8s.io/v1beta1
          kind: Cluster
          name: edge
          uid: {uid}
"""
_SHOW = (
    "get clusterresourcesetbindings -n fleet -o custom-columns="
    "NAME:.metadata.name,CLUSTER:.spec.clusterName,OWNERS:.metadata.ownerReferences"
)


def play(stage: Stage) -> None:
    stage.scene(
        "A legacy resource set binding is migrated",
        "Before Cluster API 1.4 a binding named its Cluster as an owner. Admission moves the name.",
    )
    stage.kubectl("create namespace fleet")
    stage.apply(_CLUSTER)
    uid = stage.sandbox.kubectl.within("fleet").get("cluster", "edge")["metadata"]["uid"]
    stage.apply(_LEGACY_BINDING.format(uid=uid), shows="created")
    stage.kubectl(_SHOW, shows="edge   edge      <none>")
    stage.say("It has no owner now, so it is the controller that removes it with its Cluster.")
    stage.kubectl("delete cluster edge -n fleet --wait=false")
    stage.kubectl("get clusterresourcesetbindings -n fleet", shows="No resources", eventually=True)

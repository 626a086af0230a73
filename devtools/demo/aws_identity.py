"""The AWS controller identity, made for the first cluster that needs it."""

from devtools.demo.stage import Stage

_CLUSTER = """
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSCluster
    metadata: {name: prod, namespace: aws-clusters}
    spec: {region: eu-west-1}
"""
_FOREIGN_ROLE = """
    apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
    kind: AWSClusterRoleIdentity
    metadata: {name: payments}
    spec:
      roleARN: arn:aws:iam::123456789012:role/payments
      sourceIdentityRef: {kind: AWSClusterControllerIdentity, name: default}
      allowedNamespaces: {list: [payments]}
"""
_BORROW = """'{"spec": {"identityRef": {"kind": "AWSClusterRoleIdentity", "name": "payments"}}}'"""


def play(stage: Stage) -> None:
    stage.scene(
        "An AWS cluster gets its identity",
        "It names none, so it is given the controller identity, which is then created.",
    )
    stage.kubectl("create namespace aws-clusters")
    stage.apply(_CLUSTER, shows="created")
    stage.kubectl("get awscluster prod -n aws-clusters", shows="default")
    stage.kubectl(
        "get awsclustercontrolleridentity default -o jsonpath={.spec}",
        shows='{"allowedNamespaces":{}}',
        eventually=True,
    )
    stage.say("It cannot take up an identity that is meant for another namespace.")
    stage.apply(_FOREIGN_ROLE, shows="created")
    stage.kubectl(
        f"patch awscluster prod -n aws-clusters --type=merge -p {_BORROW}",
        fails=True,
        shows='does not allow namespace "aws-clusters"',
    )

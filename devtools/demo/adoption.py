"""A role that another tool made is adopted with nothing lost, and moves to Pod Identity."""

import json

from devtools.demo import aws
from devtools.demo.stage import Stage

_ROLE = "orders-worker"
_POLICIES = ("AmazonS3ReadOnlyAccess", "AmazonSQSFullAccess")
_CLAIMS = {"sub": "system:serviceaccount:orders:worker", "aud": "sts.amazonaws.com"}
_TRUST = {
    "Effect": "Allow",
    "Action": "sts:AssumeRoleWithWebIdentity",
    "Principal": {"Federated": f"arn:aws:iam::123456789012:oidc-provider/{aws.ISSUER}"},
    "Condition": {"StringEquals": {f"{aws.ISSUER}:{key}": each for key, each in _CLAIMS.items()}},
}
_INCOMPLETE = f"""
    apiVersion: irsa-manager.kkb0318.github.io/v1alpha1
    kind: IRSA
    metadata: {{name: worker, namespace: orders}}
    spec:
      iamRole: {{name: {_ROLE}, adoption: Safe}}
      iamPolicies: [AmazonS3ReadOnlyAccess]
"""


def play(stage: Stage) -> None:
    stage.scene("A role that exists is adopted, and loses nothing")
    aws.set_up(stage)
    stage.kubectl("create namespace orders")
    stage.say("Another tool made this role, and a workload relies on both of its policies.")
    _make_role(stage)
    stage.say("A manifest that forgets one of them changes nothing, and says what it would remove.")
    stage.apply(_INCOMPLETE, shows="created")
    stage.kubectl(
        "get irsa worker -n orders -o wide",
        shows=["AdoptionWouldRemove", "AmazonSQSFullAccess"],
        eventually=True,
    )
    stage.kubectl("delete irsa worker -n orders")
    stage.say("import writes the whole manifest from the role, and diff compares it with AWS.")
    imported = stage.grantkeeper("import iam -n orders", shows=_POLICIES)
    (stage.sandbox.directory / "imported.yaml").write_text(imported.stdout)
    stage.grantkeeper("diff --aws imported.yaml", shows="No change in access")
    stage.kubectl("apply -f imported.yaml", shows="created")
    stage.kubectl("wait irsa worker -n orders --for=condition=Ready --timeout=90s")
    aws.list_policies(stage, _ROLE, shows=_POLICIES)
    _move_to_pod_identity(stage)


def _make_role(stage: Stage) -> None:
    trust = json.dumps({"Version": "2012-10-17", "Statement": [_TRUST]})
    aws.call(
        stage,
        f"iam create-role --role-name {_ROLE} --assume-role-policy-document file://trust.json",
        f"boto3.client('iam').create_role(RoleName={_ROLE!r}, AssumeRolePolicyDocument={trust!r})",
    )
    for arn in (f"arn:aws:iam::aws:policy/{name}" for name in _POLICIES):
        aws.call(
            stage,
            f"iam attach-role-policy --role-name {_ROLE} --policy-arn {arn}",
            f"boto3.client('iam').attach_role_policy(RoleName={_ROLE!r}, PolicyArn={arn!r})",
        )


def _move_to_pod_identity(stage: Stage) -> None:
    stage.scene(
        "The role moves to Pod Identity",
        """Both ways work while the Pods restart, and then the old one goes.
        moto has no Pod Identity, so a stand-in of ours answers for EKS.""",
    )
    _set_credentials(stage, "WebIdentity", "PodIdentity")
    aws.call(
        stage,
        f"eks list-pod-identity-associations --cluster-name {aws.CLUSTER} --output text",
        f"""
        eks = boto3.client("eks", region_name="eu-west-1")
        for each in eks.list_pod_identity_associations(clusterName="{aws.CLUSTER}")["associations"]:
            print("ASSOCIATIONS", each["clusterName"], each["namespace"], each["serviceAccount"])
        """,
        shows="orders worker",
        eventually=True,
    )
    _set_credentials(stage, "PodIdentity")
    aws.call(
        stage,
        f"iam get-role --role-name {_ROLE} "
        "--query 'Role.AssumeRolePolicyDocument.Statement[].Principal'",
        f"""
        trust = boto3.client("iam").get_role(RoleName="{_ROLE}")["Role"]["AssumeRolePolicyDocument"]
        print(json.dumps([each["Principal"] for each in trust["Statement"]]))
        """,
        shows="pods.eks.amazonaws.com",
        lacks="oidc-provider",
        eventually=True,
    )


def _set_credentials(stage: Stage, *credentials: str) -> None:
    patch = json.dumps({"spec": {"credentials": credentials}})
    stage.kubectl(f"patch irsa worker -n orders --type=merge -p '{patch}'", shows="patched")

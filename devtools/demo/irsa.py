"""An IRSA, from one manifest to a Pod that holds an AWS role."""

import sys
from functools import partial

from devtools.demo.stage import Stage
from devtools.sandbox.kubectl import run

_ROLE = "reports-exporter"
_SETUP = """
    apiVersion: irsa-manager.kkb0318.github.io/v1alpha1
    kind: IRSASetup
    metadata: {name: cluster, namespace: kube-system}
    spec:
      discovery:
        s3: {region: eu-west-1, bucketName: demo-issuer}
"""
_MISTAKEN = """
    apiVersion: irsa-manager.kkb0318.github.io/v1alpha1
    kind: IRSA
    metadata: {name: exporter, namespace: reports}
    spec:
      serviceAccount: {namespaces: ["*"]}
      iamRole: {name: reports/exporter}
      iamPolicies: [AmazonS3ReadOnlyAccess]
"""
_CORRECT = f"""
    apiVersion: irsa-manager.kkb0318.github.io/v1alpha1
    kind: IRSA
    metadata: {{name: exporter, namespace: reports}}
    spec:
      cleanup: true
      iamRole: {{name: {_ROLE}}}
      iamPolicies: [AmazonS3ReadOnlyAccess, AmazonSQSFullAccess]
"""
_POD = """
    apiVersion: v1
    kind: Pod
    metadata: {name: export, namespace: reports}
    spec:
      serviceAccountName: exporter
      containers: [{name: export, image: amazon/aws-cli}]
"""
_VARIABLES = """-o 'jsonpath={range .spec.containers[0].env[*]}{.name}={.value}{"\\n"}{end}'"""
_POLICIES = f"aws iam list-attached-role-policies --role-name {_ROLE} --output text"
_LIST_POLICIES = f"""
import boto3
for each in boto3.client("iam").list_attached_role_policies(RoleName="{_ROLE}")["AttachedPolicies"]:
    print("ATTACHEDPOLICIES", each["PolicyArn"], each["PolicyName"])
"""


def play(stage: Stage) -> None:
    stage.scene(
        "From one manifest to a Pod with an AWS role",
        """An IRSASetup publishes the cluster's token keys in S3 and makes IAM trust them.
        AWS is moto here, on this machine, and the `aws` lines are made through boto3.""",
    )
    stage.kubectl("create namespace reports")
    stage.apply(_SETUP, shows="created")
    stage.kubectl("get irsasetup -n kube-system", shows="SelfHostedSetupReady", eventually=True)
    stage.say("An IRSA that AWS would reject later, or that trusts too much, is refused now.")
    stage.apply(_MISTAKEN, fails=True, shows=["is a wildcard", "not a valid IAM role name"])
    stage.apply(_CORRECT, shows="created")
    stage.kubectl("get irsa -n reports", shows="IRSAReady", eventually=True)
    stage.say("A Pod of its ServiceAccount is given a token, and the variables that AWS SDKs read.")
    stage.apply(_POD, shows="created")
    stage.kubectl(f"get pod export -n reports {_VARIABLES}", shows=[f"role/{_ROLE}", "TOKEN_FILE"])
    _revocation(stage)


def _revocation(stage: Stage) -> None:
    stage.scene("IAM follows the manifest", "A policy that leaves the spec leaves the role.")
    # In the sandbox's environment, where boto3 finds moto and none of the user's profiles.
    python, sandbox = [sys.executable, "-P", "-c"], stage.sandbox
    policies = partial(run, python, [_LIST_POLICIES], sandbox.env, "", sandbox.directory)
    stage.step(_POLICIES, policies, shows="AmazonSQSFullAccess")
    patch = """'{"spec": {"iamPolicies": ["AmazonS3ReadOnlyAccess"]}}'"""
    stage.kubectl(f"patch irsa exporter -n reports --type=merge -p {patch}")
    stage.step(_POLICIES, policies, shows="S3ReadOnly", lacks="SQS", eventually=True)

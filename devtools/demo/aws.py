"""What the scenes on AWS share: the cluster's IRSASetup, and calls to moto."""

import sys
from functools import partial
from textwrap import dedent
from typing import Unpack

from devtools.demo.stage import Expected, Stage
from devtools.sandbox.kubectl import run

CLUSTER = "demo"
ISSUER = "s3.eu-west-1.amazonaws.com/demo-issuer"
_SETUP = f"""
    apiVersion: irsa-manager.kkb0318.github.io/v1alpha1
    kind: IRSASetup
    metadata: {{name: cluster, namespace: kube-system}}
    spec:
      discovery:
        s3: {{region: eu-west-1, bucketName: demo-issuer}}
      eks: {{clusterName: {CLUSTER}, region: eu-west-1}}
"""


def set_up(stage: Stage) -> None:
    """Unless an earlier scene has."""
    if stage.sandbox.kubectl("get", "irsasetups", "--all-namespaces", "-o", "name").stdout:
        return
    stage.say(
        """An IRSASetup publishes the cluster's token keys in S3 and makes IAM trust them.
        AWS is moto here, on this machine, and the `aws` lines are made through boto3."""
    )
    stage.apply(_SETUP, shows="created")
    stage.kubectl("get irsasetup -n kube-system", shows="SelfHostedSetupReady", eventually=True)


def call(stage: Stage, line: str, program: str, **expected: Unpack[Expected]) -> None:
    """Show `line`, and run its equal in boto3, where it finds moto and no profile of the user's."""
    python, sandbox = [sys.executable, "-P", "-c"], stage.sandbox
    source = f"import boto3, json\n{dedent(program)}"
    action = partial(run, python, [source], sandbox.env, "", sandbox.directory)
    stage.step(f"aws {line}", action, **expected)


def list_policies(stage: Stage, role: str, **expected: Unpack[Expected]) -> None:
    program = f"""
        listed = boto3.client("iam").list_attached_role_policies(RoleName="{role}")
        for each in listed["AttachedPolicies"]:
            print("ATTACHEDPOLICIES", each["PolicyArn"], each["PolicyName"])
    """
    line = f"iam list-attached-role-policies --role-name {role} --output text"
    call(stage, line, program, **expected)

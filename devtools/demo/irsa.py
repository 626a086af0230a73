"""An IRSA, from one manifest to a Pod that holds an AWS role."""

from devtools.demo import aws
from devtools.demo.stage import Stage

_ROLE = "reports-exporter"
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


def play(stage: Stage) -> None:
    stage.scene("From one manifest to a Pod with an AWS role")
    aws.set_up(stage)
    stage.kubectl("create namespace reports")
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
    aws.list_policies(stage, _ROLE, shows="AmazonSQSFullAccess")
    patch = """'{"spec": {"iamPolicies": ["AmazonS3ReadOnlyAccess"]}}'"""
    stage.kubectl(f"patch irsa exporter -n reports --type=merge -p {patch}")
    aws.list_policies(stage, _ROLE, shows="S3ReadOnly", lacks="SQS", eventually=True)

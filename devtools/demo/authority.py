"""A tenant who serves herself, and gets no further than what she holds or was delegated."""

from devtools.demo.stage import Stage

_AS_ALICE = "--as alice"
_USER = """
    apiVersion: zelda.io/v1alpha1
    kind: ZUser
    metadata: {name: %s, namespace: shop}
    spec:
      %s
"""
_IRSA = """
    apiVersion: irsa-manager.kkb0318.github.io/v1alpha1
    kind: IRSA
    metadata: {name: invoices, namespace: shop}
    spec:
      iamPolicies: [%s]
"""
_GUARDRAIL = """
    apiVersion: grantkeeper.dev/v1alpha1
    kind: IAMGuardrail
    metadata: {name: shop}
    spec:
      namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}
      allowedPolicies: [AmazonS3ReadOnlyAccess]
      roleNamePrefix: "{namespace}-"
      permissionsBoundary: ReadOnlyAccess
"""


def play(stage: Stage) -> None:
    _cluster(stage)
    _aws(stage)


def _cluster(stage: Stage) -> None:
    stage.scene(
        "Nobody grants more than they hold",
        "Alice is the admin of one namespace, and may write ZUsers and IRSAs there.",
    )
    stage.kubectl("create namespace shop")
    for role in ("admin", "grantkeeper-tenant"):
        stage.kubectl(f"create rolebinding {role} -n shop --clusterrole={role} --user=alice")
    stage.say("She can hand out what she holds.")
    modest = _USER % ("deployer", "roles: [{name: edit}]")
    stage.apply(modest, _AS_ALICE, shows="created", eventually=True)
    stage.say(
        "The controller could bind cluster-admin for her. The webhook asks whether she could."
    )
    refusal = ['"alice" may not grant ClusterRole "cluster-admin"', "ask an administrator"]
    mighty = _USER % ("root", "clusterRoles: [cluster-admin]")
    stage.apply(mighty, _AS_ALICE, fails=True, shows=refusal)


def _aws(stage: Stage) -> None:
    stage.scene(
        "AWS access is delegated within a guardrail",
        "An administrator says which IAM roles her namespace may have.",
    )
    stage.apply(_GUARDRAIL, shows="created")
    refusal = ['IAMGuardrail "shop" does not allow', "AdministratorAccess"]
    stage.apply(_IRSA % "AdministratorAccess", _AS_ALICE, fails=True, shows=refusal)
    stage.say("Inside the guardrail she needs nobody, and the boundary is filled in.")
    stage.apply(_IRSA % "AmazonS3ReadOnlyAccess", _AS_ALICE, shows="created")
    boundary = '"permissionsBoundary":"ReadOnlyAccess"'
    stage.kubectl("get irsa invoices -n shop -o jsonpath={.spec.iamRole}", shows=boundary)

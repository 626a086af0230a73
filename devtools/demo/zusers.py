"""A ZUser, from a first mistake to working access that stays as declared."""

from devtools.demo.stage import Stage

_MISTAKEN = """
    apiVersion: zelda.io/v1alpha1
    kind: ZUser
    metadata: {name: ci, namespace: team-a}
    spec:
      username: system:admin
      tokenTTL: 7d
      roles:
        - {name: veiw}
        - {name: edit, namespaces: [Staging]}
"""
_CORRECT = """
    apiVersion: zelda.io/v1alpha1
    kind: ZUser
    metadata: {name: ci, namespace: team-a}
    spec:
      roles:
        - {name: view}
        - {name: edit, namespaces: [staging]}
"""
_AS_CI = "--kubeconfig ci.kubeconfig"
_BINDINGS = "get rolebindings -n staging -o custom-columns=NAME:.metadata.name,ROLE:.roleRef.name"


def play(stage: Stage) -> None:
    _refusal(stage)
    _access(stage)
    _demotion(stage)
    _repair(stage)


def _refusal(stage: Stage) -> None:
    stage.scene(
        "A mistake is explained at kubectl apply",
        "A ZUser is a person or a bot. This one has four mistakes, and one reply names them all.",
    )
    stage.kubectl("create namespace team-a")
    stage.kubectl("create namespace staging")
    findings = ["spec.username", "spec.tokenTTL", "spec.roles[1].namespaces[0]", 'mean "view"']
    stage.apply(_MISTAKEN, fails=True, shows=findings)


def _access(stage: Stage) -> None:
    stage.scene("A ZUser gets working access", "Mended, it is admitted, defaulted and served.")
    stage.apply(_CORRECT, shows="created")
    stage.kubectl("get zuser ci -n team-a", shows="True", eventually=True)
    stage.kubectl("get zuser ci -n team-a -o jsonpath={.spec}", shows='"tokenTTL":"24h"')
    stage.say("With its token it reads Pods in team-a, and cannot change them.")
    stage.grantkeeper("kubeconfig ci -n team-a", into="ci.kubeconfig")
    stage.kubectl("run web -n team-a --image=nginx", eventually=True)
    stage.kubectl(f"{_AS_CI} get pods -n team-a -o name", shows="pod/web", eventually=True)
    stage.kubectl(f"{_AS_CI} delete pod web -n team-a", fails=True, shows="Forbidden")


def _demotion(stage: Stage) -> None:
    stage.scene("What is removed is revoked", "In staging, ci is demoted from edit to view.")
    may_deploy = f"{_AS_CI} auth can-i create deployments -n staging"
    stage.kubectl(may_deploy, shows="yes", eventually=True)
    patch = """'[{"op": "replace", "path": "/spec/roles/1/name", "value": "view"}]'"""
    stage.kubectl(f"patch zuser ci -n team-a --type=json -p {patch}")
    stage.kubectl(_BINDINGS, shows="view", lacks="edit", eventually=True)
    stage.kubectl(may_deploy, fails=True, shows="no\n", eventually=True)


def _repair(stage: Stage) -> None:
    stage.scene("Drift is repaired", "Someone deletes the binding by hand, and it comes back.")
    stage.kubectl("delete rolebindings --all -n staging", shows="deleted")
    stage.kubectl(_BINDINGS, shows="view", eventually=True)
    stage.kubectl(f"{_AS_CI} auth can-i list pods -n staging", shows="yes", eventually=True)

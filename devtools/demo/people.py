"""A team moves in the bindings that it has, takes a person on, and lets one go."""

from devtools.demo.stage import Stage

_EXISTING = """
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: developers, namespace: pay-prod}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
    subjects:
      - {kind: Group, name: "okta:payments"}
      - {kind: User, name: dana@example.com}
"""
_LEE = '{"kind": "User", "name": "lee@example.com"}'
_ADD_LEE = f"""'[{{"op": "add", "path": "/spec/subjects/-", "value": {_LEE}}}]'"""
_DEPLOY = "auth can-i create deployments -n pay-prod"


def play(stage: Stage) -> None:
    _existing(stage)
    _move_in(stage)
    _join(stage)
    _leave(stage)


def _existing(stage: Stage) -> None:
    stage.scene(
        "A team moves its people in",
        "This team has an identity provider, and a RoleBinding that was made by hand.",
    )
    stage.kubectl("create namespace pay-prod")
    stage.kubectl("create namespace people")
    stage.apply(_EXISTING)
    stage.log_in("kim@example.com", "okta:payments", into="kim.kubeconfig")
    stage.kubectl(f"--kubeconfig kim.kubeconfig {_DEPLOY}", shows="yes", eventually=True)


def _move_in(stage: Stage) -> None:
    stage.say("import writes the same access as ZGroups. Until they are Ready, nothing is retired.")
    groups = stage.grantkeeper("import rbac -n pay-prod --into people", shows="okta:payments")
    retire = "import rbac -n pay-prod --retire"
    stage.grantkeeper(retire, shows="Kept: RoleBinding pay-prod/developers", lacks="kubectl delete")
    stage.apply(groups.stdout, shows="created")
    stage.kubectl("wait zgroup developers -n people --for=condition=Ready")
    commands = stage.grantkeeper(retire, shows="kubectl delete -n pay-prod rolebinding/developers")
    for command in commands.stdout.splitlines():
        stage.kubectl(command.removeprefix("kubectl "), shows="deleted")
    stage.say("Both bindings stood side by side, so kim was never without one.")
    stage.kubectl(f"--kubeconfig kim.kubeconfig {_DEPLOY}", shows="yes")


def _join(stage: Stage) -> None:
    stage.scene(
        "A team lead adds a person",
        "Only a lead may add someone to the group, and the group records who did.",
    )
    stage.kubectl(
        "create rolebinding leads -n people --clusterrole=grantkeeper-team-lead "
        "--group=okta:payments-leads"
    )
    stage.log_in("sam@example.com", "okta:payments-leads", into="sam.kubeconfig")
    add = f"patch zgroup developers -n people --type=json -p {_ADD_LEE}"
    stage.kubectl(f"--kubeconfig sam.kubeconfig {add}", shows="patched", eventually=True)
    stage.log_in("lee@example.com", into="lee.kubeconfig")
    stage.kubectl(f"--kubeconfig lee.kubeconfig {_DEPLOY}", shows="yes", eventually=True)
    stage.grantkeeper("access user/lee@example.com -o wide", shows="sam@example.com")


def _leave(stage: Stage) -> None:
    stage.scene("A person leaves", "offboard takes dana out, and checks that nothing is left.")
    stage.log_in("dana@example.com", into="dana.kubeconfig")
    stage.grantkeeper("offboard user/dana@example.com --yes", shows="holds nothing")
    stage.kubectl(
        f"--kubeconfig dana.kubeconfig {_DEPLOY}", fails=True, shows="no\n", eventually=True
    )
    stage.grantkeeper("access --in pay-prod", shows="lee@example.com", lacks="dana@example.com")

"""An engineer gets access for an incident, with a lead's approval, and gives it back."""

from devtools.demo.stage import Stage

_POLICY = """
    apiVersion: grantkeeper.dev/v1alpha1
    kind: AccessPolicy
    metadata: {name: prod-edit, namespace: on-call}
    spec:
      requesters: [{kind: Group, name: "okta:ledger"}]
      approvers: [{kind: Group, name: "okta:ledger-leads"}]
      roles: [{name: edit, namespaces: [ledger]}]
      maxDuration: 4h
"""
_AS_ALEX = "-n on-call --kubeconfig alex.kubeconfig"
_AS_NOOR = "-n on-call --kubeconfig noor.kubeconfig"
_RESTART = "--kubeconfig alex.kubeconfig rollout restart deployment ledger -n ledger"


def play(stage: Stage) -> None:
    stage.scene(
        "An incident, with no standing admin",
        "Nobody on this team may change production. A policy offers that for up to four hours.",
    )
    stage.kubectl("create namespace ledger")
    stage.kubectl("create namespace on-call")
    stage.kubectl("create deployment ledger -n ledger --image=example.com/ledger")
    stage.apply(_POLICY, shows="created")
    stage.kubectl("wait accesspolicy prod-edit -n on-call --for=condition=Ready")
    stage.log_in("alex@example.com", "okta:ledger", "okta:ledger-leads", into="alex.kubeconfig")
    stage.log_in("noor@example.com", "okta:ledger-leads", into="noor.kubeconfig")
    stage.kubectl(_RESTART, fails=True, shows="Forbidden")

    stage.say("Alex asks. Alex is a lead too, but an approval takes a second person.")
    ask = "request prod-edit --for 2h --reason 'The ledger hangs' --name inc-42"
    stage.grantkeeper(f"{ask} {_AS_ALEX}", shows="inc-42", eventually=True)
    stage.grantkeeper(f"approve inc-42 --yes {_AS_ALEX}", fails=True, shows="it is your own")
    stage.grantkeeper(f"approve inc-42 --for 1h --yes {_AS_NOOR}", shows="The ledger hangs")
    stage.kubectl(_RESTART, shows="restarted", eventually=True)

    stage.say("The access would end by itself in an hour. The work is done, so Alex ends it now.")
    stage.grantkeeper(f"end inc-42 --yes {_AS_ALEX}")
    stage.kubectl(
        "--kubeconfig alex.kubeconfig auth can-i patch deployments -n ledger",
        fails=True,
        shows="no\n",
        eventually=True,
    )
    stage.grantkeeper(
        "requests --all -n on-call", shows=["Ended", "noor@example.com"], eventually=True
    )

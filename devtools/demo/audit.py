"""An audit finds a way to cluster-admin, someone takes it, and one change closes it."""

from devtools.demo.stage import Stage

_RUNNER = "system:serviceaccount:builds:runner"
_WHO = "who-can delete nodes"


def play(stage: Stage) -> None:
    stage.scene(
        "Who can really get there",
        """A build runner is cluster-admin, and some contractors may edit its namespace.
        This is plain RBAC: the commands of this scene need nothing installed in the cluster.""",
    )
    stage.kubectl("create namespace builds")
    stage.kubectl("label namespace builds pod-security.kubernetes.io/enforce=baseline")
    stage.kubectl("create serviceaccount runner -n builds")
    stage.kubectl(
        "create clusterrolebinding runner --clusterrole=cluster-admin "
        "--serviceaccount=builds:runner"
    )
    stage.kubectl("create rolebinding devs -n builds --clusterrole=edit --group=okta:contractors")
    stage.say("No binding lets the contractors delete a node. The audit shows that they can.")
    stage.grantkeeper(_WHO, shows="builds/runner", lacks="Group okta:contractors")
    stage.grantkeeper(
        "audit --fail-on high", fails=True, shows="okta:contractors can become cluster-admin"
    )
    stage.log_in("robin@example.com", "okta:contractors", into="robin.kubeconfig")
    as_runner = f"--kubeconfig robin.kubeconfig --as {_RUNNER} auth can-i delete nodes -A"
    stage.kubectl(as_runner, shows="yes", eventually=True)
    stage.say("One change closes the path.")
    stage.kubectl("delete clusterrolebinding runner")
    stage.grantkeeper(f"{_WHO} --indirect", lacks="okta:contractors")
    stage.kubectl(as_runner, fails=True, shows="no\n", eventually=True)

"""docs/leaving.md, on a cluster that holds the examples, and the kinds that they lack."""

import subprocess
import sys
from base64 import b64decode

import pytest

from common import catalog, install
from common.kube.connect import connect
from devtools.sandbox import crds, installation, replica
from operations.uninstall.steps import steps_for
from operations.uninstall.survey import Survey
from tests.release import stored_aws
from tests.release.promises import recorded
from tests.support.capi import resource, static_identity
from tests.support.command import assert_one_line_error, grantkeeper
from tests.support.installed import route_service, start_pair
from tests.support.irsa import irsa
from tests.support.kube_bind import schema
from tests.support.manifests import CHECKOUT, documented, shell
from tests.support.soak import long_form
from tests.support.waiting import TIMEOUT, eventually
from tests.support.zelda import zuser

ACCESS = "rolebindings,clusterrolebindings,clusterroles,serviceaccounts,secrets"
OURS = "--selector=app.kubernetes.io/managed-by=grantkeeper"
RELEASED = "--selector=grantkeeper.dev/released"


def settled(cluster):
    ready = ("--for=condition=Ready", "--timeout=55s", "--all", "--all-namespaces")
    cluster.kubectl("wait", "zusers,zgroups,irsas,irsasetups", *ready)
    eventually(lambda: cluster.kubectl.find("rolebinding", "kube-binder", "-n", "acme-shop"))
    return cluster


def uids(cluster, selector):
    found = cluster.kubectl.items(ACCESS, "--all-namespaces", selector)
    made = (each["metadata"] for each in found if each["metadata"]["name"] != install.SEAL_SECRET)
    return {each["uid"] for each in made if each.get("annotations")}


def as_ci(cluster):
    shop = cluster.kubectl.within("shop")
    secret = shop.get("secret", shop.get("zuser", "ci")["status"]["token"])
    return shop.with_token(b64decode(secret["data"]["token"]).decode())


def in_aws(cluster):
    return stored_aws.births(cluster.aws("iam"), cluster.aws("s3"))


def follow(cluster, heading, backup):
    return shell(cluster, f"BACKUP={backup}\n{documented(heading, page='leaving')[0]}")


def test_it_must_be_told_what_becomes_of_the_access():
    for flags in ((), ("--keep-access", "--revoke")):
        assert_one_line_error(grantkeeper("uninstall", *flags), "either --keep-access or --revoke")


def test_access_is_kept_through_an_interruption_then_reclaimed_then_revoked(new_sandbox):
    cluster = settled(new_sandbox(examples=True))
    kubectl, ci, roles = cluster.kubectl, as_ci(cluster), in_aws(cluster)
    made = uids(cluster, OURS)
    plane = resource("AWSManagedControlPlane", "eks", {"namespace": "default"})
    kubectl.apply(schema("ants", older=True), static_identity("keys"), plane)
    flux = "kustomize.toolkit.fluxcd.io/name=apps"
    kubectl("label", "deployment", install.WEBHOOK, flux, "-n", install.NAMESPACE)
    plan = cluster.grantkeeper("uninstall", "--keep-access")
    for warning in ("Flux applies Deployment", "ZUser shop/on-call was to end", "Nothing was"):
        assert warning in plan.stderr
    assert uids(cluster, OURS) == made

    # As if it were killed in its third step.
    survey = Survey(connect(cluster.kubeconfig).client)
    stop, unhook, release, *_ = steps_for(survey, revoke=False, delete_crds=False)
    stop.run(TIMEOUT)
    unhook.run(TIMEOUT)
    release.act(release.find()[0])
    done = cluster.grantkeeper("uninstall", "--keep-access", "--delete-crds", "--yes")
    assert "grantkeeper is removed" in done.stdout, done.stderr
    assert "Nothing of grantkeeper" in cluster.grantkeeper("uninstall", "--keep-access").stdout
    assert kubectl.find("crd", "zusers.zelda.io") is None
    assert (uids(cluster, RELEASED), in_aws(cluster)) == (made, roles)
    assert ci.can_i("list", "pods")

    install_again(cluster)
    installation.apply_examples(kubectl)
    shell(cluster, *documented("Come back after keeping access", page="leaving"))
    cluster.controller.start()
    settled(cluster)
    assert (uids(cluster, OURS), in_aws(cluster)) == (made, roles)
    assert ci.can_i("list", "pods")

    kubectl.apply(irsa("kept", "default", cleanup=False), schema("ants", older=True))
    kubectl.within("default").wait_ready("irsa", "kept")
    with cluster.stopped(cluster.controller):
        stuck = cluster.grantkeeper("uninstall", "--revoke", "--yes", "--timeout=0s")
    assert stuck.code == 1
    for text in ("IAM roles of IRSA default/kept stay", "ZUser shop/ci", "get the controller"):
        assert text in stuck.stderr
    done = cluster.grantkeeper("uninstall", "--revoke", "--yes")
    assert done.ok, done.stderr
    assert kubectl.items("rolebindings,clusterrolebindings,secrets", "-A", OURS) == []
    assert kubectl.items("rolebindings,clusterrolebindings,secrets", "-A", RELEASED) == []
    left = [role["RoleName"] for role in cluster.aws("iam").list_roles()["Roles"]]
    assert [name.startswith("default-kept") for name in left] == [True]
    assert kubectl.get("namespace", "acme-shop")["status"]["phase"] == "Active"
    everything = ",".join(kind.resource for kind in catalog.custom_kinds())
    assert not [
        each for each in kubectl.items(everything, "-A") if "finalizers" in each["metadata"]
    ]


def install_again(cluster):
    """With the webhook serving, and the controller not yet started."""
    cluster.webhook.kill()
    cluster.controller.kill()
    crds.install(cluster.kubectl, crds.choose())
    port = cluster.webhook.port
    cluster.use_deployments(installation.apply(cluster.kubectl, port), port)
    cluster.webhook.start()
    cluster.wait_until_webhook_is_called()


@long_form
def test_a_backup_is_restored_into_a_new_cluster_with_the_same_iam_roles(new_sandbox, tmp_path):
    old = settled(new_sandbox(examples=True))
    roles, namespaces = in_aws(old), old.kubectl.items("namespaces", OURS.replace("-by=", "-by!="))
    follow(old, "Back up", tmp_path)
    for process in old.processes:
        if process is not old.moto:
            process.kill()

    new = new_sandbox(
        apiserver_args=[f"--service-account-issuer={installation.example_issuer()}"],
        controller_args=[f"--cluster-id={(tmp_path / 'cluster-id').read_text()}"],
        aws_endpoint=old.moto_url,
        start_moto=False,
    )
    for each in namespaces:
        metadata = {field: each["metadata"][field] for field in ("name", "labels")}
        new.kubectl.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    follow(new, "Restore", tmp_path)
    eventually(lambda: as_ci(settled(new)).can_i("list", "pods"))
    assert in_aws(old) == roles


@long_form
def test_helm_rolls_back_to_0_1_0_with_nothing_replaced(new_sandbox, tmp_path):
    commit = recorded("0.1.0", "source")["commit"]
    archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=tmp_path, check=True)
    cluster = new_sandbox(bare=True, start_moto=False)
    kubectl = cluster.kubectl.within("default")
    shell(cluster, f"cd {tmp_path}\n{documented('Install with Helm')[0]}")
    shell(cluster, documented("Upgrade")[0])
    system, signing_key_role = cluster.kubectl.within("kube-system"), f"{install.CONTROLLER}-irsa"
    assert not system.find("role", signing_key_role)
    start_pair(cluster)
    route_service(cluster)
    kubectl.apply(zuser("ada", clusterRoles=["view"]))
    kubectl.wait_ready("zuser", "ada")
    made = uids(cluster, OURS)

    follow(cluster, "Back up", tmp_path)
    older = (sys.executable, "-P", "-m", "cli")
    env = {"PYTHONPATH": str(tmp_path)}
    subprocess.run([*older, "check", tmp_path / "resources.json"], env=env, check=True)
    # The hooks' port, which leads to the local webhook, is ours and not Helm's.
    shell(cluster, documented("Roll back", page="leaving")[1].strip() + " --force-conflicts")
    cluster.webhook.kill()
    cluster.controller.stop()
    cluster.options.env.update(env)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(replica, "GRANTKEEPER", older)
        start_pair(cluster)
    route_service(cluster)
    assert "grantkeeper:0.1.0" in cluster.kubectl("get", "deployments", "-A", "-o=wide").stdout
    assert system.find("role", signing_key_role)
    kubectl.apply(zuser("bob", clusterRoles=["view"]))
    kubectl.wait_ready("zuser", "bob")
    assert made < uids(cluster, OURS)
    kubectl.delete("zuser", "ada")
    assert made.isdisjoint(uids(cluster, OURS))

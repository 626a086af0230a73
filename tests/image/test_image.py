"""The image's own files, run by bubblewrap as a kubelet would have them run."""

import json
import shutil
import stat
import subprocess
from urllib.parse import urlsplit

import pytest

from common import install
from devtools.sandbox.ports import LOOPBACK
from tests.support.cluster import Cluster
from tests.support.irsa import eks_setup, irsa
from tests.support.waiting import eventually
from tests.support.zelda import zuser

ACCOUNT = "/run/secrets/kubernetes.io/serviceaccount"
# As OpenShift assigns one: it has no name in the image, and the group 0.
ARBITRARY_USER = "1000680000:0"
BOTH_FAMILIES = """
import socket
from common.probes import listen
with listen("::", 8080, "--port"):
    for host in ("127.0.0.1", "::1"):
        socket.create_connection((host, 8080)).close()
"""


def confined(image, user, env, *options):
    """A read-only root, no capabilities, and no variables but the image's and `env`."""
    uid, gid = user.split(":")
    variables = [word for pair in (image.env | env).items() for word in ("--setenv", *pair)]
    return [
        shutil.which("bwrap") or pytest.fail("install bubblewrap"),
        *("--unshare-user", "--uid", uid, "--gid", gid, "--cap-drop", "ALL", "--die-with-parent"),
        *("--ro-bind", image.root, "/", "--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"),
        *("--chdir", "/", "--clearenv", *variables, *options),
    ]


def run_as_pod(cluster, replica, name, image, user):
    """Only the addresses differ from the Deployment's: its own, the API server's and AWS's."""
    kubectl = cluster.kubectl.within(install.NAMESPACE)
    pod = kubectl.get("deployment", name)["spec"]["template"]["spec"]
    [container] = pod["containers"]
    admin = json.loads(cluster.kubeconfig.read_text())["clusters"][0]["cluster"]
    account = cluster.directory / f"{name}-account"
    account.mkdir()
    (account / "token").write_text(kubectl("create", "token", pod["serviceAccountName"]).stdout)
    (account / "namespace").write_text(install.NAMESPACE)
    shutil.copy(admin["certificate-authority"], account / "ca.crt")
    (image.root / ACCOUNT.lstrip("/")).mkdir(parents=True, exist_ok=True)
    addresses = ("AWS_", "GRANTKEEPER_BIND_ADDRESS", "GRANTKEEPER_PORT", "GRANTKEEPER_METRICS_PORT")
    env = {
        **{each["name"]: each["value"] for each in container["env"]},
        **{key: value for key, value in replica.env.items() if key.startswith(addresses)},
        "KUBERNETES_SERVICE_HOST": LOOPBACK,
        "KUBERNETES_SERVICE_PORT": str(urlsplit(admin["server"]).port),
    }
    mounts = [word for each in container["volumeMounts"] for word in ("--tmpfs", each["mountPath"])]
    sandboxing = confined(image, user, env, "--ro-bind", account, ACCOUNT, *mounts)
    replica.command, replica.env = [*sandboxing, *container["command"], *container["args"]], {}
    replica.start()


@pytest.mark.parametrize("user", [None, ARBITRARY_USER])
def test_the_pair_refuses_grants_and_reaches_aws(image, tmp_path, user):
    with Cluster(tmp_path, start_webhook=False, start_controller=False) as cluster:
        run_as_pod(cluster, cluster.webhook, install.WEBHOOK, image, user or image.user)
        run_as_pod(cluster, cluster.controller, install.CONTROLLER, image, user or image.user)
        cluster.wait_until_webhook_is_called()
        kubectl = cluster.kubectl.within("default")
        kubectl.refuses(zuser(username="system:admin"), "spec.username")
        kubectl.apply(zuser("ci", roles=[{"name": "view"}]), irsa())
        cluster.kubectl.apply(eks_setup())
        eventually(lambda: kubectl.as_account("ci").can_i("list", "pods"))
        kubectl.wait_ready("irsa", "app")
        for replica in (cluster.webhook, cluster.controller):
            assert replica.exit_code is None
            assert "Traceback" not in replica.log()


def test_any_user_can_read_the_program(image):
    """bubblewrap maps its user to the files' owner, so the run above would not notice."""
    files = [each for each in (image.root / "opt").rglob("*") if not each.is_symlink()]
    assert len(files) > 1000
    assert [each for each in files if not each.stat().st_mode & stat.S_IROTH] == []
    assert image.user == "65532:65532"


def test_the_deployments_address_is_of_both_families(image):
    alone = confined(image, image.user, {}, "--unshare-net")
    subprocess.run([*alone, "python", "-c", BOTH_FAMILIES], check=True)

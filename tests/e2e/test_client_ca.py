"""--client-ca-file with its real client, an API server set up as docs/certificates.md says."""

import json

from devtools.sandbox import pki
from tests.support.waiting import eventually
from tests.support.zelda import zuser


def admission_config(folder, pair):
    # The sandbox's hooks name a port of their own, which would be part of the exact name.
    user = {"client-certificate": str(pair.certificate), "client-key": str(pair.key)}
    users = [{"name": "*", "user": user}]
    kubeconfig = folder / "webhooks.kubeconfig"
    kubeconfig.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", "users": users}))
    version = "apiserver.config.k8s.io/v1"
    settings = {
        "apiVersion": version,
        "kind": "WebhookAdmissionConfiguration",
        "kubeConfigFile": str(kubeconfig),
    }
    plugins = [
        {"name": f"{phase}AdmissionWebhook", "configuration": settings}
        for phase in ("Mutating", "Validating")
    ]
    config = {"apiVersion": version, "kind": "AdmissionConfiguration", "plugins": plugins}
    (folder / "admission.json").write_text(json.dumps(config))
    return folder / "admission.json"


def test_the_api_server_gets_through_only_with_a_certificate_of_that_ca(new_sandbox, tmp_path):
    (tmp_path / "other").mkdir()
    ours, other = pki.Authority(tmp_path), pki.Authority(tmp_path / "other")
    config = admission_config(tmp_path, ours.issue("apiserver"))
    sandbox = new_sandbox(
        apiserver_args=[f"--admission-control-config-file={config}"],
        webhook_args=[f"--client-ca-file={ours.certificate}"],
        start_controller=False,
        start_moto=False,
    )
    kubectl = sandbox.kubectl.within("default")
    kubectl.refuses(zuser(username="system:admin"), "Kubernetes reserves")
    kubectl.apply(zuser("ci"))

    sandbox.webhook.restart(f"--client-ca-file={other.certificate}")
    eventually(lambda: "failed calling webhook" in kubectl.apply(zuser("bob"), check=False).stderr)
    assert kubectl.find("zuser", "bob") is None

"""The steps of docs/eks.md that need no real AWS, and an install with no rights in kube-system."""

from common import install
from tests.support.irsa import EKS_ISSUER, env_of, forget_all, hosted_setup, pod
from tests.support.kubectl import condition, unique
from tests.support.manifests import documented, shell
from tests.support.waiting import eventually

KEY_ROLE = "manifests/components/signing-key/rbac/signing-key.yaml"


def test_the_walkthrough_ends_in_a_pod_with_the_role(sandbox):
    forget_all(sandbox)
    try:
        for step in ("5. Name the issuer", "6. Ask for a role"):
            shell(sandbox, f"ISSUER=https://{EKS_ISSUER}\n{documented(step, page='eks')[0]}")
        kubectl = sandbox.kubectl.within("reports")

        def role():
            [container] = kubectl.dry_run(pod(account="exporter"))["spec"]["containers"]
            return env_of(container)["AWS_ROLE_ARN"]

        assert eventually(role).endswith(":role/reports-exporter")
        kubectl.delete("irsa", "exporter")
    finally:
        forget_all(sandbox)


def test_only_a_generated_key_needs_the_role_in_kube_system(sandbox):
    kubectl, bucket = sandbox.kubectl.within("kube-system"), unique("issuer")
    controller = kubectl.as_account(install.CONTROLLER, install.NAMESPACE)
    forget_all(sandbox)
    shell(sandbox, f"kubectl delete -f {KEY_ROLE}")
    try:
        eventually(lambda: not controller.can_i("create", "secrets"))
        kubectl.apply(hosted_setup(bucket))
        kubectl.wait_ready("irsasetup", "cluster")
        kubectl.apply(hosted_setup(bucket, generateSigningKey=True))
        setup = kubectl.wait_reason("irsasetup", "cluster", "RequestFailed")
        assert "irsa.signingKey=always" in condition(setup, "Ready")["message"]
    finally:
        forget_all(sandbox)
        shell(sandbox, f"kubectl apply -f {KEY_ROLE}")

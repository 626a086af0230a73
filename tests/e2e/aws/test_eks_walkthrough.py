"""The steps of docs/eks.md that need no real AWS."""

from tests.support.irsa import EKS_ISSUER, env_of, forget_all, pod
from tests.support.manifests import documented, shell
from tests.support.waiting import eventually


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

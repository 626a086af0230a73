"""Helm and kustomize installs on an empty cluster, by the commands in docs/install.md."""

import pytest

from common import install
from devtools.sandbox import installation
from devtools.sandbox.crds import MANIFESTS
from tests.support.installed import OURS, route_service, start_pair
from tests.support.kubectl import assert_refused
from tests.support.manifests import documented, shell
from tests.support.observe import metric, metrics_text
from tests.support.waiting import eventually
from tests.support.zelda import zgroup, zuser

HELM = "helm upgrade --install grantkeeper manifests/chart -n grantkeeper-system --create-namespace"
INSTALLED_KINDS = (
    "clusterroles,clusterrolebindings,roles,rolebindings,deployments,services,serviceaccounts,"
    "mutatingwebhookconfigurations,validatingwebhookconfigurations"
)
FOREIGN_CRD = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: clusterbindings.kube-bind.io}
spec:
  group: kube-bind.io
  names: {kind: ClusterBinding, plural: clusterbindings}
  scope: Namespaced
  versions:
    - name: v1alpha2
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


def user(name, **metadata):
    return zuser(name, metadata, clusterRoles=["view"])


@pytest.fixture
def cluster(new_sandbox):
    return new_sandbox(bare=True, start_moto=False)


def assert_pods_are_restricted(kubectl):
    namespace = kubectl.new_namespace(labels={"pod-security.kubernetes.io/enforce": "restricted"})
    strict = kubectl.within(namespace)
    deployments = kubectl.items("deployments", "--all-namespaces", OURS)
    assert len(deployments) == 2
    for deployment in deployments:
        spec = deployment["spec"]["template"]["spec"]
        assert spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
        strict("create", "serviceaccount", spec["serviceAccountName"])
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": spec}
        strict.create(pod, flags=("--dry-run=server",))
    del spec["securityContext"]
    assert_refused(strict.create(pod, check=False), "violates PodSecurity")


def bundles(kubectl):
    hooks = [hook for each in installation.configurations(kubectl) for hook in each["webhooks"]]
    return {hook["clientConfig"].get("caBundle") for hook in hooks}


def follow(cluster, *headings):
    for heading in headings:
        shell(cluster, documented(heading)[0])


def uninstall(cluster, *flags):
    done = cluster.grantkeeper("uninstall", "--yes", *flags)
    assert done.ok, done.stderr
    assert cluster.kubectl.items(INSTALLED_KINDS, "--all-namespaces", OURS) == []
    return done


def test_a_helm_release_serves_upgrades_and_leaves_nothing(cluster):
    kubectl = cluster.kubectl.within("default")
    follow(cluster, "Install with Helm")
    assert_pods_are_restricted(kubectl)
    start_pair(cluster)
    filled = eventually(lambda: None not in (found := bundles(kubectl)) and found)
    follow(cluster, "Upgrade")
    assert bundles(kubectl) == filled

    route_service(cluster)
    kubectl.apply(user("ada"))
    kubectl.wait_ready("zuser", "ada")
    eventually(lambda: kubectl.as_account("ada").can_i("list", "pods", "--all-namespaces"))

    done = uninstall(cluster, "--revoke")
    shell(cluster, done.stdout.partition("Helm still lists its release: ")[2].splitlines()[0])
    assert kubectl.find("crd", "zusers.zelda.io")
    uninstall(cluster, "--revoke", "--delete-crds")
    assert kubectl.items("crds") == []
    assert not kubectl.as_account("ada").can_i("list", "pods", "--all-namespaces")


def test_the_kustomize_base_serves_shows_no_drift_and_uninstalls_with_access_kept(cluster):
    kubectl = cluster.kubectl.within("default")
    assert cluster.kubectl("apply", "-k", MANIFESTS / "base").warnings == []
    assert_pods_are_restricted(kubectl)
    start_pair(cluster)
    eventually(lambda: None not in bundles(kubectl))
    assert cluster.kubectl("diff", "-k", MANIFESTS / "base", check=False).stdout == ""

    route_service(cluster)
    kubectl.apply(user("ada"), user("bob", finalizers=["example.com/other"]))
    for name in ("ada", "bob"):
        kubectl.wait_ready("zuser", name)

    uninstall(cluster, "--keep-access")
    finalizers = [each["metadata"].get("finalizers") for each in kubectl.items("zusers")]
    assert finalizers == [None, ["example.com/other"]]
    assert kubectl.as_account("ada").can_i("list", "pods", "--all-namespaces")


def test_helm_serves_some_families_from_another_namespace_and_spares_a_foreign_crd(cluster):
    kubectl = cluster.kubectl
    kubectl.apply(FOREIGN_CRD, MANIFESTS / "crds" / "zelda" / "zusers.yaml")
    foreign = kubectl.get("crd", "clusterbindings.kube-bind.io")
    command = (
        HELM.replace(install.NAMESPACE, "access")
        + " --set crds.kube-bind=auto,families.zuser=false,families.irsa=false"
    )
    for _install_then_upgrade in range(2):
        shell(cluster, command)
        assert kubectl.get("crd", "clusterbindings.kube-bind.io") == foreign
        assert kubectl.find("crd", "apiserviceexports.kube-bind.io")
    assert "apiserviceexports" in shell(cluster, "helm get manifest grantkeeper -n access").stdout

    start_pair(cluster)
    eventually(lambda: 'controller="clusterbinding"' in metrics_text(cluster.controller))
    # The Service leads nowhere, so a hook on ZUsers would refuse this.
    kubectl.within("default").apply(user("ada"))
    assert 'controller="zuser"' not in metrics_text(cluster.controller)
    assert not kubectl.as_account(install.CONTROLLER, "access").can_i("list", "zusers")


def test_while_the_webhook_is_down_finalizers_and_deletes_pass_and_there_is_a_way_out(cluster):
    kubectl = cluster.kubectl.within("default")
    cluster.kubectl("apply", "-k", MANIFESTS / "crds" / "zelda")
    eventually(lambda: kubectl.apply(user("ada", finalizers=["example.com/other"]), zgroup("team")))
    cluster.kubectl("apply", "-k", MANIFESTS / "base")
    eventually(lambda: not kubectl.apply(user("bob"), flags=("--dry-run=server",), check=False).ok)

    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "a", "uid": "1"}
    for change in (
        {"spec": {"group": "team"}},
        {"metadata": {"labels": {"a": "b"}}},
        {"metadata": {"annotations": {"a": "b"}}},
        {"metadata": {"ownerReferences": [owner]}},
    ):
        assert_refused(kubectl.patch("zuser", "ada", change, check=False), "failed calling webhook")
    kubectl.patch("zuser", "ada", {"metadata": {"finalizers": None}})
    kubectl.delete("zuser/ada", "zgroup/team")
    # The alert GrantkeeperWebhookUnreachable reads these two.
    metrics = kubectl("get", "--raw", "/metrics").stdout
    assert 'webhook_rejection_count{error_type="calling_webhook_error",name="zuser.gr' in metrics
    assert 'apiserver_admission_webhook_fail_open_count{name="delete.zuser.gr' in metrics

    follow(cluster, "Emergency exit")
    eventually(lambda: kubectl.apply(user("bob")))


def test_the_viewer_reads_and_the_tenant_writes_only_at_home(sandbox, kubectl, namespace):
    kubectl("create", "rolebinding", "tenant", "--clusterrole=grantkeeper-tenant", "--user=tina")
    kubectl("create", "rolebinding", "viewer", "--clusterrole=grantkeeper-viewer", "--user=vic")
    tenant, viewer = kubectl.as_user("tina"), kubectl.as_user("vic")
    eventually(lambda: viewer.can_i("list", "zusers") and tenant.can_i("create", "zusers"))
    assert not viewer.can_i("create", "zusers")
    assert not viewer.can_i("get", "secrets")
    assert not tenant.within("default").can_i("create", "zusers")
    assert not tenant.can_i("bind", "zgroups")
    assert not tenant.can_i("patch", "zusers", "--subresource=status")


def test_the_pod_hook_is_not_called_for_our_namespace_mirror_pods_or_pods_that_opt_out(
    sandbox, kubectl
):
    def is_reviewed(where, **metadata):
        def reviews():
            return metric(sandbox.webhook, "grantkeeper_admission_decisions_total", kind="Pod")

        before = reviews()
        spec = {"nodeName": "node", "containers": [{"name": "app", "image": "app"}]}
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", **metadata}}
        # Pod Security may refuse it, but only after the mutating hooks have run.
        where.create(pod | {"spec": spec}, flags=("--dry-run=server",), check=False)
        return reviews() > before

    eventually(lambda: is_reviewed(kubectl))
    assert is_reviewed(kubectl.within("kube-system"), annotations={"a": "b"})
    assert not is_reviewed(kubectl.within(install.NAMESPACE))
    assert not is_reviewed(kubectl, annotations={"kubernetes.io/config.mirror": "hash"})
    assert not is_reviewed(kubectl, labels={"eks.amazonaws.com/skip-pod-identity-webhook": ""})

"""What today's kube-bind backend and agent write, in objects shaped like theirs."""

from common.families.kube_bind.backend import EXPORTS_ROLE
from common.kube.objects import reference_to
from tests.support.kube_bind import (
    agent_of,
    bind,
    claim,
    cluster_binding,
    export,
    exported,
    may,
    schema,
    served_namespace,
    service_namespace,
    wait_for,
)
from tests.support.kubectl import assert_warned, unique
from tests.support.manifests import documented, shell
from tests.support.waiting import eventually

SECRETS = {"resource": "secrets", "selector": {"labelSelector": {"matchLabels": {"a": "b"}}}}


def test_claims_wait_for_the_flag_stay_at_home_and_take_authority(sandbox, kubectl, api, namespace):
    claiming = export("ants", permissionClaims=[SECRETS])
    kubectl.apply(schema("ants"), export("ants"), cluster_binding())
    user = unique("owner")
    api.bind(user, "cluster-admin", namespace)
    api.settle()
    kubectl.as_user(user).refuses(claiming, "spec.permissionClaims[0]", 'may not claim "secrets"')
    kubectl.warns(claiming, "--permission-claims")
    wait_for(kubectl, "AccessGranted", "PermissionClaimsNotGranted")
    space = claim(kubectl, "a")
    assert not may(kubectl, "get", "secrets", space, group="")
    listed = sandbox.grantkeeper("access", "-n", namespace).stdout.splitlines()
    assert [line for line in listed if "Resource secrets" in line and "pending" in line]

    with sandbox.reconfigured(sandbox.controller, "--permission-claims"):
        wait_for(kubectl, "AccessGranted")
        eventually(lambda: may(kubectl, "create", "secrets", space, group=""))
        assert not may(kubectl, "create", "secrets", namespace, group="")
        assert not may(kubectl, "get", "configmaps", space, group="")
        kubectl.apply(export("ants"))
        eventually(lambda: not may(kubectl, "get", "secrets", space, group=""))
        assert may(kubectl, "get", "ants", space)


def test_cluster_informers_are_warned_of_and_reported(kubectl):
    kubectl.apply(schema("ants"), cluster_binding())
    kubectl.warns(export("ants", informerScope="Cluster"), "spec.informerScope", "403")
    wait_for(kubectl, "AccessGranted", "ClusterInformerScope")


def test_the_backends_cluster_wide_binding_is_reported_until_the_recipe_ends_it(sandbox, kubectl):
    bind(kubectl, *exported("ants"))
    account = f"--serviceaccount={kubectl.namespace}:kube-binder"
    kubectl("create", "rolebinding", "kube-binder-claims-ants", "--role=any", account)
    kubectl("create", "clusterrolebinding", EXPORTS_ROLE, f"--clusterrole={EXPORTS_ROLE}", account)
    try:
        wait_for(kubectl, "Confined", "BoundClusterWide")
        assert f'"{kubectl.namespace}" is not confined' in sandbox.grantkeeper("doctor").stdout
    finally:
        shell(sandbox, *documented("Take over from kube-bind's backend", page="clusterbinding"))
    wait_for(kubectl, "Confined")
    assert [each["metadata"]["name"] for each in kubectl.items("rolebindings")] == ["kube-binder"]


def test_deleting_an_export_warns_of_the_namespaces_that_it_takes_along(sandbox, kubectl):
    bind(kubectl, *exported("ants"), *exported("bees"))
    for name in ("ants", "bees"):
        request = service_namespace(name)
        request["metadata"]["ownerReferences"] = [
            reference_to(kubectl.get("apiserviceexport", name))
        ]
        eventually(lambda request=request: agent_of(kubectl).create(request))
    lost, kept = (served_namespace(kubectl, name) for name in ("ants", "bees"))

    def warns():
        assert_warned(kubectl("delete", "apiserviceexport/ants", "--dry-run=server"), lost)
        return True

    eventually(warns)
    kubectl.delete("apiserviceexport/bees", "--cascade=orphan")
    kubectl.delete("apiserviceexport/ants")
    kubectl.wait_gone("apiservicenamespace", "ants")
    assert (sandbox.kubectl.find("namespace", lost) or {}).get("status", {}).get(
        "phase"
    ) != "Active"
    assert sandbox.kubectl.get("namespace", kept)["status"]["phase"] == "Active"

"""On a default install, only what admission has seen is granted, and GitOps notices nothing."""

import pytest

from common.ownership import GRANTED_BY_ANNOTATION
from devtools.sandbox.kubectl import as_yaml
from tests.support import audit, tenants
from tests.support.command import assert_one_line_error
from tests.support.irsa import irsa
from tests.support.kube_bind import cluster_binding, exported, may, service_namespace, wait_for
from tests.support.kubectl import assert_refused, condition, unique
from tests.support.mutator import mutating_zusers
from tests.support.requests import SEAL, copy_of
from tests.support.waiting import eventually
from tests.support.zelda import held, zgroup, zuser

VIEW, EDIT = [{"name": "view"}], [{"name": "edit"}]


@pytest.fixture
def tenant(kubectl, namespace, api):
    name = unique("tenant")
    for role in ("admin", "grantkeeper-tenant"):
        api.bind(name, role, namespace)
    api.settle()
    return kubectl.as_user(name)


def name_of(kubectl):
    return kubectl("auth", "whoami", "-o", "json").json()["status"]["userInfo"]["username"]


def annotations(kubectl, name="ci", kind="zuser"):
    return kubectl.get(kind, name)["metadata"].get("annotations", {})


def granters(sandbox, kubectl, *flags):
    asked = ("access", f"sa/{kubectl.namespace}/ci", "-o", "json", *flags)
    items = [
        e
        for e in sandbox.grantkeeper(*asked).json()["items"]
        if e["access"]["kind"] == "ClusterRole"
    ]
    ours = [e for e in items if e["grantedBy"] or e["grantedByUnverified"]]
    return {(*e["grantedBy"], *(f"{n}?" for n in e["grantedByUnverified"])) for e in ours}


def test_what_a_tenant_stores_while_the_hooks_are_away_gains_nothing(
    sandbox, kubectl, namespace, tenant
):
    claims = {"annotations": {GRANTED_BY_ANNOTATION: "the-ciso", SEAL: "renew"}}
    with sandbox.without_admission():
        tenant.create(
            zuser("ci", claims, clusterRoles=["cluster-admin"]), zuser("modest", roles=VIEW)
        )
        assert_one_line_error(sandbox.grantkeeper("seal"), "hooks are away")
    for name in ("ci", "modest"):
        assert (
            condition(kubectl.wait_reason("zuser", name, "NotSealed"), "Sealed")["status"]
            == "False"
        )
    assert held(kubectl) == held(kubectl, "modest") == set()
    assert granters(sandbox, kubectl) == {("the-ciso?",)}
    assert (
        "the-ciso (unverified)"
        in sandbox.grantkeeper("access", f"sa/{namespace}/ci", "-o", "wide").stdout
    )
    results = sandbox.grantkeeper("doctor", "-o", "json").json()["results"]
    faults = [e["message"] for e in results if (e["check"], e["level"]) == ("seals", "fault")]
    assert f"ZUser {namespace}/modest has no seal, as it was stored without admission" in faults

    plan = sandbox.grantkeeper("seal", "-n", namespace)
    assert "cluster-admin" in plan.stdout
    assert "Nothing was changed" in plan.stderr
    (listed,) = sandbox.grantkeeper("seal", "zuser/ci", "-n", namespace, "-ojson").json()["items"]
    assert [each["access"]["name"] for each in listed["grants"]].count("cluster-admin") == 1
    assert SEAL not in annotations(kubectl, "modest")
    as_tenant = ("seal", "-n", namespace, "--yes", "--as", name_of(tenant))
    assert_one_line_error(sandbox.grantkeeper(*as_tenant), "seal=renew")
    assert sandbox.grantkeeper("seal", "zuser/typo", "-n", namespace).code == 2

    assert (
        "Sealed 1 resource"
        in sandbox.grantkeeper("seal", "zuser/ci", "-n", namespace, "--yes").stdout
    )
    kubectl.wait_ready("zuser", "ci")
    assert granters(sandbox, kubectl) == {(name_of(kubectl),)}
    tenant("annotate", "zuser", "modest", f"{SEAL}=renew")
    kubectl.wait_ready("zuser", "modest")
    assert "lacks a seal" in sandbox.grantkeeper("seal", "-n", namespace).stdout
    kubectl.delete("zuser", "ci")


def test_seal_names_what_is_refused_and_seals_the_rest(sandbox, kubectl, namespace):
    with sandbox.without_admission():
        kubectl.create(zgroup(roles=EDIT))
        reference = {"name": "kubeconfig", "key": "kubeconfig"}
        kubectl.create(
            cluster_binding(kubeconfigSecretRef=reference, providerPrettyName="x"),
            *exported("ants"),
            service_namespace("a"),
        )
    wait_for(kubectl, "AccessGranted", "NotSealed")
    assert kubectl.items("rolebindings") == []
    assert kubectl.find("namespace", f"{namespace}-a") is None

    listed = sandbox.grantkeeper("seal", "-n", namespace, "-o", "json").json()["items"]
    grants = {e["resource"]["kind"]: {g["access"]["name"] for g in e["grants"]} for e in listed}
    assert grants["ZGroup"] == {"edit"}
    assert grants["APIServiceExport"] == {"ants.example.com"}
    guardrail = {
        "namespaceSelector": tenants.by_name(namespace),
        "allowedRoles": ["view"],
        "enforce": True,
    }
    header = {"apiVersion": "grantkeeper.dev/v1alpha1", "kind": "AccessGuardrail"}
    kubectl.create(header | {"metadata": {"name": namespace}, "spec": guardrail})
    try:
        eventually(
            lambda: (
                not kubectl.create(
                    zgroup("trial", roles=EDIT), flags=["--dry-run=server"], check=False
                ).ok
            )
        )
        result = sandbox.grantkeeper("seal", "-n", namespace, "--yes")
    finally:
        kubectl.delete("accessguardrail", namespace)
    assert result.code == 1
    assert f"Not sealed: ZGroup {namespace}/developers" in result.stderr
    assert SEAL not in annotations(kubectl, "developers", "zgroup")
    eventually(lambda: may(kubectl, "get", "ants", f"{namespace}-a"))
    assert not condition(kubectl.get("clusterbinding", "cluster"), "Sealed")
    kubectl.delete("zgroup", "developers")


def test_a_guardrail_that_admission_never_saw_limits_but_delegates_nothing(
    sandbox, kubectl, namespace, tenant
):
    role = {"name": f"{namespace}-app", "permissionsBoundary": tenants.BOUNDARY}
    trial = ("--dry-run=server",)
    with sandbox.without_admission():
        kubectl.create(tenants.guardrail(namespace, namespace, enforce=True))
    try:
        assert_refused(
            kubectl.create(irsa(role="outside"), flags=trial, check=False), "IAMGuardrail"
        )
        assert_refused(tenant.create(irsa(role=role), flags=trial, check=False), "escalate")
        assert sandbox.grantkeeper("seal", f"iamguardrail/{namespace}", "--yes").code == 0
        tenant.create(irsa(role=role), flags=trial)
    finally:
        kubectl.delete("iamguardrail", namespace)


def test_who_granted_it_outlasts_a_narrowing_and_a_snapshot(
    sandbox, kubectl, tenant, api, tmp_path
):
    tenant.create(zuser(roles=VIEW + EDIT))
    kubectl.apply(zuser(roles=VIEW))
    kubectl.wait_ready("zuser", "ci")
    assert granters(sandbox, kubectl) == {(name_of(tenant),)}
    (tmp_path / "taken.json").write_text(sandbox.grantkeeper("snapshot").stdout)
    assert granters(sandbox, kubectl, "-f", tmp_path / "taken.json") == {(name_of(tenant),)}
    api.bind("auditor", "grantkeeper-viewer")
    api.settle()
    assert granters(sandbox, kubectl, "--as", "auditor") == {(f"{name_of(tenant)}?",)}


def test_the_guard_runs_once_for_a_sealed_write(sandbox, kubectl, tenant):
    def questions(write, *args):
        recording = sandbox.record()
        write(*args)
        # The log is in order, so the webhook's next read marks the end of its questions.
        marker = unique("marker")
        kubectl.create(zuser("marker", roles=[{"name": marker}]), flags=["--dry-run=server"])
        eventually(lambda: recording.requests(audit.WEBHOOK, name=marker))
        return len(recording.requests(audit.WEBHOOK, resource="subjectaccessreviews"))

    unnamed = zuser(roles=VIEW)
    unnamed["metadata"] = {"generateName": "ci-"}
    # May they create RoleBindings, ServiceAccounts and tokens?
    assert questions(tenant.create, zuser(roles=VIEW)) == questions(tenant.create, unnamed) == 3


def test_no_seal_can_be_borrowed(sandbox, kubectl, tenant):
    wide = zuser(clusterRoles=["view"])
    tried = copy_of(
        kubectl.create(
            zuser("tried", clusterRoles=["view"]), flags=("--dry-run=server", "-o", "json")
        ).json()
    )
    real = copy_of(kubectl.create(wide, flags=("-o", "json")).json())
    kubectl.delete("zuser", "ci")
    assert_refused(tenant.create(real, check=False), "may not grant")
    hooks = kubectl.get("mutatingwebhookconfiguration", "grantkeeper")
    del hooks["metadata"]["resourceVersion"], hooks["metadata"]["uid"]

    def is_sealing():
        return SEAL in kubectl.dry_run(zuser("probe"))["metadata"].get("annotations", {})

    kubectl.delete("mutatingwebhookconfiguration", "grantkeeper")
    try:
        eventually(lambda: not is_sealing())
        assert_refused(tenant.create(real, check=False), "may not grant")
        assert "not-sealed" in kubectl.create(tried).stderr
    finally:
        kubectl.create(hooks)
        eventually(is_sealing)
    kubectl.wait_reason("zuser", "tried", "NotSealed")
    kubectl.delete("zuser", "tried")


def test_the_seal_covers_what_a_later_webhook_adds(sandbox, kubectl, tenant, tmp_path):
    def add_an_end(obj):
        patch = [{"op": "add", "path": "/spec/expiresAt", "value": "2200-01-01T00:00:00Z"}]
        return {
            "patch": [
                *patch,
                {"op": "add", "path": "/metadata/labels", "value": {"a": unique("b")}},
            ]
        }

    with mutating_zusers(kubectl, tmp_path, add_an_end):
        eventually(lambda: "expiresAt" in kubectl.dry_run(zuser())["spec"])
        assert tenant.create(zuser(roles=VIEW)).warnings == []
        kubectl.wait_ready("zuser", "ci")
        before = annotations(kubectl)[SEAL]
        kubectl("annotate", "zuser", "ci", "--overwrite", f"{SEAL}=renew")
        assert annotations(kubectl)[SEAL] not in (before, "renew")
        assert granters(sandbox, kubectl) == {(name_of(kubectl),)}


@pytest.mark.parametrize("flags", [(), ("--server-side",)], ids=["client-side", "server-side"])
def test_gitops_sees_no_drift_and_causes_no_write(kubectl, flags):
    def manifests(roles):
        return [
            zgroup(roles=roles),
            zuser(group="developers", roles=roles),
            cluster_binding(),
            *exported("ants"),
        ]

    def versions():
        kubectl.wait_ready("zuser", "ci")
        eventually(lambda: kubectl.get("zgroup", "developers")["status"]["members"] == 1)
        wait_for(kubectl, "AccessGranted")
        found = kubectl.items(
            "zusers,zgroups,clusterbindings.kube-bind.io,apiserviceexports,boundschemas"
        )
        return [(e["metadata"]["generation"], e["metadata"]["annotations"][SEAL]) for e in found]

    def has_no_diff(objects):
        return kubectl("diff", *flags, "-f", "-", stdin=as_yaml(*objects)).stdout == ""

    for roles in (VIEW, VIEW + EDIT):
        kubectl.apply(*manifests(roles), flags=flags)
        before = versions()
        assert "configured" not in kubectl.apply(*manifests(roles), flags=flags).stdout
        assert has_no_diff(manifests(roles))
        assert versions() == before
    kubectl("replace", "-f", "-", stdin=as_yaml(*manifests(VIEW + EDIT)))
    assert versions() == before

    exports = [
        copy_of(e) for e in (kubectl.get("zgroup", "developers"), kubectl.get("zuser", "ci"))
    ]
    for each in exports:
        each["metadata"]["annotations"].pop(
            "kubectl.kubernetes.io/last-applied-configuration", None
        )
    kubectl.delete("zusers,zgroups", "--all")
    kubectl.apply(*exports, flags=flags)
    kubectl("annotate", "zusers,zgroups", "--all", "--overwrite", f"{SEAL}=renew")
    before = versions()
    kubectl.apply(*exports, flags=(*flags, "--force-conflicts") if flags else ())
    assert versions() == before
    assert len(held(kubectl)) == 2
    assert has_no_diff(exports)

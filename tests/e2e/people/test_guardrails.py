"""AccessGuardrail at admission and in the controller."""

from datetime import timedelta

from common.times import format_time, now
from tests.support.kubectl import assert_refused, condition
from tests.support.requests import group, guardrail, policy, user
from tests.support.waiting import eventually
from tests.support.zelda import held, zgroup, zuser

VIEW, EDIT = {"name": "view"}, {"name": "edit"}


def test_an_enforced_one_binds_an_administrator_in_three_short_lines(kubectl, namespace, api):
    limits = {
        "maxTokenTTL": "24h",
        "maxDuration": "48h",
        "allowedSubjects": [group("{namespace}-*")],
    }
    api.create(guardrail(namespace, namespace, enforce=True, **limits))
    soon = {"expiresAt": format_time(now() + timedelta(hours=47))}
    edit = zuser(roles=[EDIT], **soon)
    refused = eventually(lambda: assert_refused(kubectl.would_apply(edit), "does not allow"))
    asked, missing, fix = lines = refused.stderr.splitlines()[-3:]
    assert 'nobody may grant ClusterRole "edit"' in asked
    assert f'AccessGuardrail "{namespace}"' in missing
    assert 'keep to "view"' in fix
    assert max(map(len, lines)) < 120
    assert "bind" not in fix

    kubectl.refuses(zuser(roles=[VIEW]), "spec.expiresAt", "48h at most")
    kubectl.refuses(zuser(roles=[VIEW], tokenTTL="87600h", **soon), "a token for 24h at most")
    kubectl.refuses(zuser(roles=[VIEW], username="kim", **soon), 'does not allow User "kim"')
    kubectl.refuses(policy(maxDuration="49h"), "spec.maxDuration", 'does not allow Group "staff"')
    kubectl.apply(zgroup(roles=[VIEW], subjects=[group(f"{namespace}-devs")], **soon))
    kubectl.apply(zuser(roles=[VIEW], **soon))
    kubectl.wait_ready("zuser", "ci")


def test_one_that_delegates_lets_a_tenant_grant_within_it(kubectl, namespace, api):
    name = f"tenant-of-{namespace}"
    api.bind(name, "grantkeeper-tenant", namespace)
    api.settle()
    tenant = kubectl.as_user(name)
    tenant.refuses(zuser(roles=[VIEW]), "lacks create on rolebindings")
    kubectl.apply(zgroup("admins", roles=[{"name": "admin"}]))
    kubectl(
        "create", "rolebinding", "old", "--clusterrole=admin", f"--serviceaccount={namespace}:x"
    )
    mark = api.create(guardrail(namespace, namespace))

    eventually(
        lambda: tenant.apply(zuser(roles=[VIEW]), zgroup(roles=[VIEW], subjects=[user("a")]))
    )
    refused = tenant.refuses(zuser(roles=[EDIT]), "AccessGuardrail", 'keep to "view"')
    assert not any(word in refused.stderr.splitlines()[-1] for word in ("bind", "escalate"))
    tenant.refuses(zuser(roles=[VIEW], groups=["admins"]), "add a member")
    tenant.refuses(zuser("x", roles=[VIEW]), "may not have a token issued")
    tenant.refuses(zgroup("admins", roles=[{"name": "admin"}], subjects=[user(name)]), '"admin"')
    api.delete_since(mark)
    tenant.refuses(zuser("late", roles=[VIEW]), "lacks")


def test_a_stored_object_keeps_what_it_has_until_the_guardrail_revokes(sandbox, kubectl, namespace):
    label = {"guarded": namespace}
    selected = {"name": "edit", "namespaceSelector": {"matchLabels": label}}
    kubectl.apply(zuser(roles=[VIEW, EDIT, selected], tokenTTL="48h"))
    kubectl.apply(zuser("member", group="developers"), zgroup(roles=[EDIT], subjects=[user("a")]))
    for name in ("ci", "member"):
        kubectl.wait_ready("zuser", name)
    limit = guardrail(namespace, namespace, enforce=True, maxTokenTTL="24h")
    try:
        kubectl.warns(limit, "is broken by 2 stored objects")
        for kind, name in ("zuser", "ci"), ("zuser", "member"), ("zgroup", "developers"):
            stored = kubectl.wait_condition(kind, name, "GuardrailViolated", "True")
            assert condition(stored)["status"] == "True"
        too_long = sandbox.grantkeeper("kubeconfig", "ci", "-n", namespace, "--ttl=25h")
        assert "a token for 24h at most" in too_long.stderr

        kubectl.new_namespace(labels=label)
        kubectl.wait_reason("zuser", "ci", "GuardrailViolated")
        assert held(kubectl) == {("view", namespace), ("edit", namespace)}

        kubectl.patch("accessguardrail", namespace, {"spec": {"revoke": True}})
        eventually(lambda: held(kubectl) == {("view", namespace)})
        eventually(lambda: "token" not in kubectl.get("zuser", "ci")["status"])
        eventually(lambda: "edit" not in str(kubectl.items("rolebindings")))

        kubectl.apply(zuser(roles=[VIEW], tokenTTL="1h"))
        assert not condition(kubectl.wait_ready("zuser", "ci"), "GuardrailViolated")
    finally:
        kubectl.delete("accessguardrail", namespace)
    eventually(lambda: held(kubectl, "member") == {("edit", namespace)})

from json import dumps

from tests.support.kubectl import assert_refused
from tests.support.zelda import held, zuser

VIEW = {"name": "view"}
SUSPEND = {"suspended": True}
OWNER = {"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "1"}
SMUGGLED = [
    {"spec": SUSPEND | {"clusterRoles": ["cluster-admin"]}},
    {"spec": SUSPEND | {"roles": [{"name": "admin"}]}},
    {"spec": SUSPEND | {"expiresAt": None}},
    {"spec": SUSPEND, "metadata": {"labels": {"cluster.x-k8s.io/watch-filter": "none"}}},
    {"spec": SUSPEND, "metadata": {"annotations": {"grantkeeper.dev/paused": ""}}},
    {"spec": SUSPEND, "metadata": {"annotations": {"note": "changed"}}},
    {"spec": SUSPEND, "metadata": {"annotations": None}},
    {"spec": SUSPEND, "metadata": {"ownerReferences": [OWNER]}},
]


def test_a_suspension_and_nothing_else_passes_while_the_webhook_is_down(sandbox, kubectl):
    spec = {"roles": [VIEW], "expiresAt": "2099-01-01T00:00:00Z"}
    kubectl.create(zuser("patched", roles=[VIEW]))
    kubectl.apply(zuser(metadata={"annotations": {"note": "kept"}}, **spec))
    kubectl("wait", "zusers", "--all", "--for=condition=Ready")

    def assert_sent(patch):
        result = kubectl("patch", "zuser", "ci", "--type=merge", "-p", dumps(patch), check=False)
        assert_refused(result, "failed calling webhook")

    with sandbox.stopped(sandbox.webhook, crash=True):
        for patch in SMUGGLED:
            assert_sent(patch)
        kubectl.refuses(zuser("new", **SUSPEND), "failed calling webhook")
        kubectl.patch("zuser", "patched", {"spec": SUSPEND})
        kubectl.apply(zuser(metadata={"annotations": {"note": "kept"}}, **spec, **SUSPEND))
        for name in ("patched", "ci"):
            kubectl.wait_reason("zuser", name, "Suspended")
            assert held(kubectl, name) == set()
        for patch in ({"spec": {"suspended": False}}, {"spec": {"suspended": None}}, SMUGGLED[0]):
            assert_sent(patch)

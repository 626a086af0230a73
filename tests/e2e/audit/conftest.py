import json

import pytest

from common.kube import kinds
from common.kube.objects import new_object
from devtools.sandbox.kubectl import KubectlError
from tests.support.admission_cases import group, user
from tests.support.files import run
from tests.support.kubectl import unique
from tests.support.paths import PRIZE, account, bound, given, namespace, role, token_secret
from tests.support.tenants import Api
from tests.support.waiting import eventually
from tests.support.zelda import token_in

OPEN = [{"name": "opener", "namespaces": ["vault"]}]


@pytest.fixture(scope="module")
def sandbox(new_module_sandbox, tmp_path_factory):
    """An audit reads everything, so it gets a cluster that no other module has left things in."""
    policy = tmp_path_factory.mktemp("policy") / "policy.json"
    rules = [{"level": "Metadata", "userGroups": ["logged"]}]
    policy.write_text(
        json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules})
    )
    return new_module_sandbox(apiserver_args=[f"--audit-policy-file={policy}"], start_moto=False)


@pytest.fixture
def ask(sandbox):
    """A command's JSON, from the cluster unless it is given files."""

    def ask(*args, kubeconfig=sandbox.kubeconfig):
        result = run(*args, "--kubeconfig", kubeconfig, "-ojson")
        assert result.ok, result.stderr
        return result.json()

    return ask


@pytest.fixture(scope="module")
def vault(sandbox):
    gathers = new_object(kinds.CLUSTER_ROLE, "", "gathers")
    gathers["aggregationRule"] = {"clusterRoleSelectors": [{"matchLabels": {"gather": "yes"}}]}
    with Api(sandbox) as api:
        api.create(
            *map(namespace, ("vault", "app", "bare", "bots", "other", "people")),
            *(
                role("opener", "delete configmaps"),
                role("opener", "delete configmaps", namespace="vault"),
            ),
            *(account("app/key"), account("bare/key"), account("other/key"), gathers),
            token_secret("app/key", "key"),
            *(
                bound(f"holder-{n}", who, "opener", "vault")
                for n, who in enumerate(("app/key", "bare/key", "keeper", "@keepers"))
            ),
            group("openers", "people", roles=OPEN),
            user("bot", "bots", roles=OPEN),
            user("opener", "people", roles=OPEN, serviceAccount=False, username="someone"),
        )
        sandbox.kubectl.within("bots").wait_ready("zuser", "bot")
        eventually(lambda: token_in(sandbox.kubectl.within("app").get("secret", "key")))
        yield


@pytest.fixture
def prove(sandbox, api, ask):
    """`take` gets a person's kubectl and name, and gives the kubectl that should have the prize."""

    def prove(take, rights, close, each_has=lambda name: ()):
        able, unable = unique("able"), unique("unable")
        api.create(*given(able, rights), *given(unable, close))
        api.create(*each_has(able), *each_has(unable))
        api.settle()

        def is_claimed():
            named = [
                each["subject"]["name"] for each in ask("who-can", *PRIZE, "--indirect")["items"]
            ]
            assert unable not in named
            return able in named

        eventually(is_claimed)
        one, other = sandbox.person(able), sandbox.person(unable)
        assert not one.can_i(*PRIZE)
        try:
            assert not take(other, unable).can_i(*PRIZE)
        except KubectlError as refusal:
            assert "forbidden" in str(refusal).lower()  # noqa: PT017
        gained = take(one, able)
        eventually(lambda: gained.can_i(*PRIZE))

    return prove

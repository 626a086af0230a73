"""The shipped Argo CD scripts run on Lua 5.1, as Argo CD's do, and Flux's expressions on CEL."""

from pathlib import Path

import cel
import pytest
import yaml
from lupa import lua51

import manifests
from common.families.aws.models import IRSA, IRSA_SETUP
from common.families.kube_bind.models import CLUSTER_BINDING
from common.families.people.models import ZGROUP, ZUSER

GITOPS = Path(manifests.__file__).parent / "gitops"


def argo_health(kind, obj):
    scripts = yaml.safe_load((GITOPS / "argocd-cm.yaml").read_text())["data"]
    lua = lua51.LuaRuntime()
    lua.globals().obj = lua.table_from(obj, recursive=True)
    return lua.execute(scripts[f"resource.customizations.health.{kind.group}_{kind.name}"]).status


def flux_health(kind, obj):
    checks = yaml.safe_load((GITOPS / "flux.yaml").read_text())["spec"]["healthCheckExprs"]
    (check,) = (c for c in checks if (c["apiVersion"], c["kind"]) == (kind.api_version, kind.name))
    if cel.evaluate(check["failed"], obj):
        return "Degraded"
    return "Healthy" if cel.evaluate(check["current"], obj) else "Progressing"


def with_conditions(*conditions, observed=2):
    status = {"observedGeneration": observed} | (
        {"conditions": [*conditions]} if conditions else {}
    )
    return {"metadata": {"generation": 2}, "status": status}


def condition(name, status, reason="Because", **more):
    return {"type": name, "status": status, "reason": reason, "message": "why", **more}


@pytest.mark.parametrize("health", [argo_health, flux_health])
@pytest.mark.parametrize("kind", [ZUSER, ZGROUP, IRSA, IRSA_SETUP])
def test_health_follows_the_conditions(health, kind):
    def verdict(*conditions):
        return health(kind, with_conditions(*conditions))

    not_ready = condition("Ready", "False")
    assert verdict() == "Progressing"
    assert verdict(condition("Ready", "True")) == "Healthy"
    assert verdict(not_ready, condition("Reconciling", "True")) == "Progressing"
    assert verdict(not_ready, condition("Stalled", "True")) == "Degraded"


@pytest.mark.parametrize("health", [argo_health, flux_health])
@pytest.mark.parametrize("reason", ["Suspended", "Expired"])
def test_a_user_who_has_no_access_as_asked_is_healthy(health, reason):
    assert health(ZUSER, with_conditions(condition("Ready", "False", reason))) == "Healthy"


@pytest.mark.parametrize("health", [argo_health, flux_health])
def test_a_consumer_that_has_yet_to_connect_does_not_hold_up_a_sync(health):
    def verdict(*conditions):
        return health(CLUSTER_BINDING, with_conditions(*conditions))

    assert verdict() == "Progressing"
    assert verdict({"type": "Ready", "status": "True"}) == "Healthy"
    assert verdict(condition("Ready", "False", severity="Info")) == "Healthy"
    assert verdict(condition("Ready", "False", severity="Error")) == "Degraded"


def test_argo_does_not_trust_the_status_of_an_older_generation():
    stale = with_conditions(condition("Ready", "True"), observed=1)
    assert argo_health(ZUSER, stale) == "Progressing"
    assert argo_health(IRSA, {"metadata": {"generation": 1}}) == "Progressing"

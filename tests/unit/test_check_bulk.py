"""Twice the documents cost `check` twice the work, however they refer to each other."""

import pytest

from analysis.check import view
from common.families.aws.iamguardrail import IAM_GUARDRAIL
from common.families.aws.issuers import setups_in
from common.families.aws.models import IRSA, IRSA_SETUP
from common.families.cluster_api import identities
from common.families.cluster_api.models import (
    AWS_CLUSTER,
    AWS_CONTROL_PLANE,
    CLUSTER,
    CONTROLLER_IDENTITY,
    RESOURCE_SET_BINDING,
    ROLE_IDENTITY,
    STATIC_IDENTITY,
)
from common.families.kube_bind.models import (
    BOUND_SCHEMA,
    CLUSTER_BINDING,
    RESOURCE_SCHEMA,
    SERVICE_EXPORT,
    SERVICE_NAMESPACE,
)
from common.families.people.models import ZGROUP, ZUSER
from common.kube import kinds
from common.kube.objects import key_of, new_object
from common.kube.store import Store
from tests.support.files import run, write

_SCHEMA = {
    "group": "example.com",
    "names": {"plural": "ants", "kind": "Ant"},
    "scope": "Namespaced",
    "informerScope": "Namespaced",
    "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"type": "object"}}],
}
_EXPORT = {
    "informerScope": "Namespaced",
    "resources": [{"group": "example.com", "resource": "ants", "versions": ["v1"]}],
}
_BINDING = {"kubeconfigSecretRef": {"name": "a", "key": "kubeconfig"}, "providerPrettyName": "a"}


def _identity(name, source, allowed=None):
    spec = {"roleARN": "arn:aws:iam::123456789012:role/a", "allowedNamespaces": allowed or {}}
    return new_object(ROLE_IDENTITY, "", name, spec=spec | {"sourceIdentityRef": source})


def _ref(name):
    return {"kind": ROLE_IDENTITY.name, "name": name}


def zusers(homes):
    for name, home in homes.items():
        yield new_object(ZGROUP, home, name, spec={"roles": [{"name": "absent"}]})
        yield new_object(ZUSER, home, name, spec={"group": "n0"})


def irsas_of_one_role(homes):
    spec = {"iamRole": {"name": "a"}, "serviceAccount": {"name": "a"}}
    return (new_object(IRSA, home, name, spec=spec) for name, home in homes.items())


def irsa_setups(homes):
    spec = {"mode": "eks", "iamOIDCProvider": "oidc.eks.eu-west-1.amazonaws.com/id/0"}
    for name, home in homes.items():
        yield new_object(IRSA_SETUP, home, name, spec=spec)
        yield new_object(IRSA, home, name, spec={})


def consumers(homes):
    for name, home in homes.items():
        yield new_object(CLUSTER_BINDING, home, "cluster", spec=_BINDING)
        yield new_object(BOUND_SCHEMA, home, "ants.example.com", spec=_SCHEMA)
        yield new_object(RESOURCE_SCHEMA, "", name, spec=_SCHEMA)
        yield new_object(SERVICE_EXPORT, home, name, spec=_EXPORT)
        yield new_object(SERVICE_NAMESPACE, home, name, spec={})


def resource_sets(homes):
    for name, home in homes.items():
        yield new_object(CLUSTER, home, name)
        yield new_object(RESOURCE_SET_BINDING, home, name, spec={"clusterName": f"{name}x"})


def clusters_of_one_identity(homes):
    yield _identity("root", _ref("absent"), {"list": list(homes.values())})
    for name, home in homes.items():
        yield _identity(name, _ref("root"))
        yield new_object(STATIC_IDENTITY, "", name, spec={"secretRef": name})
        yield new_object(CONTROLLER_IDENTITY, "", name, spec={})
        for kind in (AWS_CLUSTER, AWS_CONTROL_PLANE):
            yield new_object(kind, home, name, spec={"identityRef": _ref(name)})


def a_chain_of_identities(homes):
    for number, (name, home) in enumerate(homes.items()):
        yield _identity(name, _ref(f"n{number + 1}"))
        yield new_object(AWS_CLUSTER, home, name, spec={"identityRef": _ref(name)})


def a_guardrail_for_each_team(homes):
    for name, home in homes.items():
        tests = [
            {"key": "stage", "operator": "In", "values": ["prod"]},
            {"key": "kubernetes.io/metadata.name", "operator": "In", "values": [name]},
        ]
        spec = {"namespaceSelector": {"matchExpressions": tests}, "permissionsBoundary": name}
        yield new_object(IAM_GUARDRAIL, "", name, spec=spec | {"enforce": True})
        yield new_object(kinds.NAMESPACE, "", name) | {
            "metadata": {"name": name, "labels": {"stage": "prod"}}
        }
        yield new_object(IRSA, home, name, spec={})


SHAPES = [
    a_guardrail_for_each_team,
    zusers,
    irsas_of_one_role,
    irsa_setups,
    consumers,
    resource_sets,
    clusters_of_one_identity,
    a_chain_of_identities,
]


def documents(shape, size, namespace):
    homes = {f"n{number}": namespace.format(number) for number in range(size)}
    namespaces = (new_object(kinds.NAMESPACE, "", home) for home in set(homes.values()))
    return [*namespaces, *shape(homes)]


@pytest.fixture
def work(tmp_path, monkeypatch):
    """How much a check reads from its view, and how much it prints."""
    sizes = []

    def weighed(read):
        def reading(*args):
            sizes.append(len(repr(result := read(*args))))
            return result

        return reading

    for name in ("get", "keys", "find"):
        monkeypatch.setattr(Store, name, weighed(getattr(Store, name)))
    # So few documents would not reach these bounds.
    monkeypatch.setattr(view, "_MOST_SUGGESTION_CANDIDATES", 0)
    monkeypatch.setattr(identities, "LONGEST_CHAIN", 4)

    def measure(objects):
        sizes.clear()
        result = run("check", "--complete", write(tmp_path / "f.yaml", *objects))
        assert "Checked" in result.stdout
        return sum(sizes), len(result.stdout)

    return measure


@pytest.mark.parametrize("namespace", ["one", "team{}"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_work_is_linear(work, shape, namespace):
    small, large = (work(documents(shape, size, namespace)) for size in (20, 40))
    assert all(more <= 2.4 * less for less, more in zip(small, large, strict=True))


def test_a_chain_too_long_to_follow_is_refused(tmp_path):
    objects = documents(a_chain_of_identities, identities.LONGEST_CHAIN, "one")
    result = run("check", write(tmp_path / "f.yaml", *objects))
    errors = [line for line in result.stdout.splitlines() if ": error: " in line]
    assert ["n0: spec." in line and "more than 32 identities" in line for line in errors] == [
        True
    ] * 2


def test_no_answer_outlives_a_change():
    files, setup = view.FileView(), new_object(IRSA_SETUP, "a", "a")
    assert setups_in(files) == []
    files.add(IRSA_SETUP, setup)
    assert setups_in(files) == [setup]
    files.store(IRSA_SETUP).remove(key_of(setup))
    assert setups_in(files) == []

"""What an enforced AccessGuardrail refuses, as `check` would."""

import pytest

from tests.support.requests import guardrail
from tests.support.rules import refusals, warnings
from tests.support.zelda import zgroup, zuser

NAME = "kubernetes.io/metadata.name"
LIMIT = guardrail(
    "teams",
    "team",
    enforce=True,
    allowedRoles=["view", "Role/reader-*"],
    allowedNamespaces=["{namespace}", "{namespace}-*"],
    allowedClusterRoles=["nodes-*"],
    allowedSubjects=[
        {"kind": "Group", "name": "okta:{namespace}-*"},
        {"kind": "ServiceAccount", "name": "*"},
    ],
    maxDuration="24h",
)
SOON, LATE = "2030-01-01T12:00:00Z", "2030-01-02T00:00:01Z"


def role(**fields):
    return zuser(roles=[{"name": "view", **fields}], expiresAt=SOON)


def subject(**fields):
    return zgroup(roles=[{"name": "view"}], subjects=[{"expiresAt": SOON, **fields}])


@pytest.mark.parametrize(
    ("allowed", "refused"),
    [
        (role(), role(name="edit")),
        (role(kind="Role", name="reader-logs"), role(kind="Role")),
        (role(namespaces=["team-dev"]), role(namespaces=["team", "teamster"])),
        (role(namespaces=["team-pr-*"]), role(namespaces=["team*"])),
        (
            role(namespaceSelector={"matchLabels": {NAME: "team-dev"}}),
            role(namespaceSelector={"matchLabels": {"owner": "team"}}),
        ),
        (
            zuser(clusterRoles=["nodes-view"], expiresAt=SOON),
            zuser(clusterRoles=["view"], expiresAt=SOON),
        ),
        (zuser(group="a", expiresAt=SOON), zuser(group="a", expiresAt=LATE)),
        (subject(kind="Group", name="okta:team-a"), subject(kind="User", name="okta:team-a")),
        (
            subject(kind="ServiceAccount", name="ci"),
            subject(kind="ServiceAccount", name="ci", namespace="b"),
        ),
        (
            subject(kind="ServiceAccount", name="ci"),
            subject(kind="ServiceAccount", name="ci", expiresAt=LATE),
        ),
    ],
)
def test_a_near_miss_is_refused(allowed, refused):
    assert not refusals(allowed, world=[LIMIT])
    [refusal] = refusals(refused, world=[LIMIT])
    assert 'AccessGuardrail "teams"' in refusal
    assert not refusals(refused, world=[LIMIT], namespace="another")


def test_what_breaks_it_can_be_narrowed_and_not_widened():
    stored = zuser(roles=[{"name": "edit"}, {"name": "admin"}])
    assert not refusals(zuser(roles=[{"name": "edit"}]), old=stored, world=[LIMIT])
    assert refusals(zuser(roles=[{"name": "edit"}, {"name": "view"}]), old=stored, world=[LIMIT])


def test_a_faulty_guardrail_is_explained():
    faulty = guardrail("a", "team", allowedNamespaces=["{ns}"], maxTokenTTL="5m", maxDuration="7d")
    assert len(refusals(faulty)) == 3
    said = " ".join(warnings(guardrail("a", "team", allowedRoles=["*"], revoke=True)))
    assert "leads-to-admin" in said
    assert "only delegates" in said

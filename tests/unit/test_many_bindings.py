import pytest

from tests.support.rules import warnings
from tests.support.zelda import zgroup, zuser

IN_TEAM = {"namespace": "team"}


def roles(bindings):
    namespaces = [f"ns-{number}" for number in range(bindings)]
    return [
        {"name": "view", "namespaces": namespaces[at : at + 250]} for at in range(0, bindings, 250)
    ]


def is_warned(obj, *world):
    return any("over 1,000 bindings" in each for each in warnings(obj, world=world))


@pytest.mark.parametrize("resource", [zuser, zgroup])
def test_the_warning_starts_past_a_thousand_bindings(resource):
    assert not is_warned(resource(roles=roles(1000)))
    assert is_warned(resource(roles=roles(1001)))


def test_a_user_counts_its_groups_bindings_unless_it_is_suspended():
    group = zgroup(metadata=IN_TEAM, roles=roles(1000))
    spec = {"group": "developers", "clusterRoles": ["view"]}
    assert is_warned(zuser(**spec), group)
    assert not is_warned(zuser(**spec, suspended=True), group)


def test_a_group_counts_once_for_each_member():
    members = [zuser(f"user-{number}", IN_TEAM, group="developers") for number in range(101)]
    assert not is_warned(zgroup(roles=roles(10)), *members[:100])
    assert is_warned(zgroup(roles=roles(10)), *members)

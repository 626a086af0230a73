"""How soon access goes while thousands of grants are queued."""

import time

from common.families.people.models import ZGROUP, ZUSER
from common.kube import kinds
from common.kube.objects import name_of, new_object
from common.ownership import owner_of
from tests.benchmarks import rig
from tests.benchmarks.population import user, wait_ready
from tests.benchmarks.rig import Figure, summary
from tests.support.observe import metric
from tests.support.waiting import eventually

_HOME = "team-000"
"""Shared with queued users, so that taking turns between namespaces is no help."""
_TIMES = 5
_PATCH = "application/merge-patch+json"


def _suspend(client, name):
    client.request("PATCH", ZUSER.path(_HOME, name), {"spec": {"suspended": True}}, _PATCH)


def _remove_role(client, name):
    client.request("PATCH", ZUSER.path(_HOME, name), {"spec": {"roles": None}}, _PATCH)


def _delete_group(client, name):
    client.request("DELETE", ZGROUP.path(_HOME, name))


def _relabel(client, name):
    path = kinds.NAMESPACE.path("", name)
    client.request("PATCH", path, {"metadata": {"labels": {"for": None}}}, _PATCH)


_CHANGES = {
    "suspended": ("A ZUser suspended", _suspend),
    "role": ("A role removed", _remove_role),
    "group": ("A group deleted", _delete_group),
    "label": ("A namespace relabelled", _relabel),
}


def prepare(sandbox, client):
    """Have the users who are to lose access served, before any other is stored."""
    others, users = [new_object(kinds.NAMESPACE, "", _HOME)], []
    for number in range(_TIMES):
        suspended, role, group, label = (f"{change}-{number}" for change in _CHANGES)
        labelled = new_object(kinds.NAMESPACE, "", label)
        labelled["metadata"]["labels"] = {"for": label}
        by_label = {"name": "view", "namespaceSelector": {"matchLabels": {"for": label}}}
        others.append(labelled)
        users += [
            new_object(ZGROUP, _HOME, group, spec={"roles": [{"name": "view"}]}),
            user(_HOME, suspended),
            user(_HOME, role),
            user(_HOME, group, roles=[], group=group),
            user(_HOME, label, roles=[by_label]),
        ]
    rig.create_all(client, others)
    rig.create_all(client, users)
    sandbox.controller.start()
    wait_ready(client, _HOME, _TIMES * len(_CHANGES))
    sandbox.controller.stop()
    return {
        owner_of(each).key.name: (each["metadata"]["namespace"], name_of(each))
        for each in client.list(kinds.ROLE_BINDING)
        if owner_of(each)
    }


def measure(sandbox, client, race, bindings):
    """From just before the change is sent until the API server no longer has the binding."""
    eventually(lambda: len(race.ready) >= 20, 300)
    figures = []
    for change, (label, make) in _CHANGES.items():
        delays = []
        for name in (f"{change}-{number}" for number in range(_TIMES)):
            assert client.get(kinds.ROLE_BINDING, *bindings[name])
            started = time.perf_counter()
            make(client, name)
            while client.get(kinds.ROLE_BINDING, *bindings[name]):
                assert time.perf_counter() - started < 300
                time.sleep(0.005)
            delays.append((time.perf_counter() - started) * 1000)
        queued = int(metric(sandbox.controller, "workqueue_depth", name="zuser"))
        result = f"the binding gone after {summary(delays, ' ms')}"
        measured = f"{label} while {queued:,} are queued"
        figures.append(Figure(measured, result, "within 250 ms", max(delays) <= 250))
    return figures

"""What one new ZUser costs, alone and beside another tenant's large ones, and `doctor` on many."""

import itertools
import statistics
import subprocess
import time

from common.families.people.models import ZUSER
from common.kube import kinds
from common.kube.objects import condition_of, new_object, version_of
from devtools.sandbox.replica import GRANTKEEPER
from tests.benchmarks import at_scale, rig
from tests.benchmarks.population import user, wait_ready
from tests.benchmarks.rig import Figure, summary
from tests.support.waiting import eventually

_LARGE_USERS, _NAMESPACES = 8, 120
_PROBES = 5
_numbers = itertools.count()


def _namespaces(client, names):
    rig.create_all(client, (new_object(kinds.NAMESPACE, "", name) for name in names))
    for name in names:  # Kubernetes' own write must not be counted as ours.
        eventually(lambda name=name: client.get(kinds.SERVICE_ACCOUNT, name, "default"))


def _milliseconds_to_ready(client):
    name, started = f"probe-{next(_numbers)}", time.perf_counter()
    created = client.create(ZUSER, user("small", name))
    query = {"resourceVersion": version_of(created), "fieldSelector": f"metadata.name={name}"}
    for _, obj in client.watch(ZUSER, "small", timeout=300, **query):
        if (condition_of(obj, "Ready") or {}).get("status") == "True":
            return (time.perf_counter() - started) * 1000
    raise TimeoutError(f"{name} did not become Ready")


def _writes(sandbox, client):
    before = at_scale.writes(sandbox)
    for _ in range(_PROBES):
        _milliseconds_to_ready(client)
    # It writes its last Events before it exits.
    sandbox.controller.stop()
    each = (at_scale.writes(sandbox) - before) / _PROBES - 1  # The create is the tenant's.
    sandbox.controller.start()
    return Figure("Writes for a new ZUser with one role and a token", f"{each:g}", "7", each <= 7)


def _fairness(client, runs):
    spread = [f"spread-{number}" for number in range(_NAMESPACES)]
    homes = [f"large-{run}" for run in range(runs)]
    _namespaces(client, [*spread, *homes])
    roles, idle, busy = [{"name": "view", "namespaces": spread}], [], []
    _milliseconds_to_ready(client)
    for home in homes:
        idle += [_milliseconds_to_ready(client) for _ in range(_PROBES)]
        rig.create_all(client, (user(home, f"large-{n}", roles=roles) for n in range(_LARGE_USERS)))
        for _ in range(_PROBES):
            took = _milliseconds_to_ready(client)
            # It counts only if the other tenant was still being served at its end.
            if not all(condition_of(each, "Ready") for each in client.list(ZUSER, home)):
                busy.append(took)
        wait_ready(client, home, _LARGE_USERS)
    ratio = statistics.median(busy) / statistics.median(idle)
    return Figure(
        f"A new ZUser beside another tenant's {_LARGE_USERS} of {_NAMESPACES} namespaces",
        f"{ratio:.1f} times: Ready after {summary(busy, ' ms')} against {summary(idle, ' ms')}",
        "within 5 times its idle time",
        ratio <= 5,
    )


def neighbours(runs):
    with rig.cluster() as (sandbox, client):
        _namespaces(client, ["small"])
        sandbox.controller.start()
        yield _writes(sandbox, client)
        yield _fairness(client, runs)


def _doctor_seconds(sandbox):
    started = time.perf_counter()
    command = [*GRANTKEEPER, "doctor", f"--kubeconfig={sandbox.kubeconfig}"]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started


def doctor(runs, sizes):
    few, many, seconds = sizes.medium // 10, sizes.medium, {}
    with rig.cluster() as (sandbox, client):
        _namespaces(client, ["crowded"])
        sandbox.controller.start()
        for stored, size in ((0, few), (few, many)):
            rig.create_all(client, (user("crowded", f"user-{n}") for n in range(stored, size)))
            wait_ready(client, "crowded", size)
            seconds[size] = [_doctor_seconds(sandbox) for _ in range(runs)]
    small, large = map(statistics.median, seconds.values())
    yield Figure(
        f"`doctor` with {many:,} ZUsers in one namespace",
        f"{summary(seconds[many], ' s', 1)}; {few:,} take {small:.1f} s",
        "linear, and within 10 s",
        large <= min(10, 10 * small),
    )

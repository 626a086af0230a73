"""A thousand IRSAs against moto, whose calls a loopback proxy counts and times."""

import time
from bisect import bisect_left

from common.families.aws.models import IRSA, IRSA_SETUP
from common.kube import kinds
from common.kube.objects import new_object
from common.settings import ControllerSettings
from tests.benchmarks import rig
from tests.benchmarks.population import wait_ready
from tests.benchmarks.rig import Figure
from tests.support.aws_proxy import AwsProxy
from tests.support.irsa import eks_setup, irsa
from tests.support.waiting import eventually

_RATE = 40
"""Four times the default, to keep the run short. That leaves less room for our own time."""
_HOME = "apps"
_WINDOW = 10
_REVOCATIONS = 5


def irsas(sizes):
    size = sizes.small
    with rig.cluster(start_moto=True) as (sandbox, client), AwsProxy(sandbox.moto_url) as proxy:

        def restart():
            proxy.calls.clear()
            env = {"AWS_ENDPOINT_URL": proxy.url}
            sandbox.controller.restart(f"--aws-rate={_RATE}", env=env, wait=False)

        client.create(kinds.NAMESPACE, new_object(kinds.NAMESPACE, "", _HOME))
        client.create(IRSA_SETUP, eks_setup(createProvider=True))
        rig.create_all(client, (irsa(f"app-{n}", _HOME, role=f"app-{n}") for n in range(size)))
        started = time.perf_counter()
        restart()
        wait_ready(client, _HOME, size, IRSA)
        took, calls = time.perf_counter() - started, len(proxy.calls)
        peaks = [rig.peak_megabytes(sandbox.controller)]
        yield Figure(
            f"{size:,} IRSAs to Ready, with `--aws-rate={_RATE}`",
            f"{took / (calls / _RATE):.2f} times: {took:.0f} s for {calls:,} calls",
            "1.5 times what the calls take at that rate",
            took <= 1.5 * calls / _RATE,
        )

        sandbox.controller.stop()
        restart()
        eventually(lambda: len(_roles_in(proxy.calls)) >= size // 10, 300)
        ahead = [_calls_before_revoking(client, proxy, size) for _ in range(_REVOCATIONS)]
        eventually(lambda: len(_roles_in(proxy.calls)) == size, 900)
        peaks.append(rig.peak_megabytes(sandbox.controller))
        arrivals = sorted(each.arrived for each in proxy.calls)
    busiest = max(bisect_left(arrivals, at + _WINDOW) - n for n, at in enumerate(arrivals))
    yield Figure(
        "A restart with those",
        f"{busiest / _WINDOW:.0f} calls a second in its busiest {_WINDOW} s",
        "under the rate",
        busiest / _WINDOW < _RATE,
    )
    workers = ControllerSettings().workers
    yield Figure(
        "A policy removed during that sweep",
        f"waits for at most {max(ahead)} calls about other roles",
        f"the calls in flight, one for each of {workers} workers",
        max(ahead) <= workers,
    )
    yield Figure(
        "Controller peak memory with those", f"{max(peaks):.0f} MB", "200 MB", max(peaks) < 200
    )


def _roles_in(calls):
    return {each.form.get("RoleName") for each in calls} - {None}


def _calls_before_revoking(client, proxy, size):
    """Of a role that the sweep has not reached, from the stored edit to the first call about it."""
    name = max({f"app-{n}" for n in range(size)} - _roles_in(proxy.calls))
    patch = {"spec": {"iamPolicies": []}}
    client.request("PATCH", IRSA.path(_HOME, name), patch, "application/merge-patch+json")
    stored = time.perf_counter()
    eventually(lambda: "DetachRolePolicy" in proxy.actions(name))
    since = [each.form.get("RoleName") for each in proxy.calls if each.arrived >= stored]
    return since.index(name)

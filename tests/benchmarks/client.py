"""The CPU that one request costs: our exchange, and the kubernetes library's on urllib3."""

import time

import orjson
from kubernetes.config import new_client_from_config

from tests.benchmarks import rig
from tests.benchmarks.rig import Figure, summary

REQUESTS = 300
ROUNDS_PER_RUN = 5
_PATH = "/api/v1/namespaces/default/serviceaccounts/default"


def _microseconds(request):
    started = time.thread_time()
    for _ in range(REQUESTS):
        assert request()["metadata"]["name"] == "default"
    return (time.thread_time() - started) / REQUESTS * 10**6


def cpu(runs):
    ours, theirs = [], []
    with rig.cluster() as (sandbox, client):
        pool = new_client_from_config(str(sandbox.kubeconfig)).rest_client.pool_manager
        url = client.host + _PATH
        for _ in range(runs * ROUNDS_PER_RUN):
            ours.append(_microseconds(lambda: client.request("GET", _PATH)))
            theirs.append(_microseconds(lambda: orjson.loads(pool.request("GET", url).data)))
    ratio = rig.median_ratio(theirs, ours)
    yield Figure(
        "CPU for one request, against urllib3 alone",
        f"{ratio:.1f} times less: {summary(ours, ' µs')} against {summary(theirs, ' µs')}",
        "2 times less, or the library's would do",
        ratio >= 2,
    )

"""The floor: eight threads that make the controller's seven writes for each ZUser, and no more."""

import signal
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.provision import BareApi, provision

_ZELDA = "/apis/zelda.io/v1alpha1"

api = BareApi()


def serve(user):
    namespace, name, uid = (user["metadata"][key] for key in ("namespace", "name", "uid"))
    path = f"{_ZELDA}/namespaces/{namespace}/zusers/{name}"
    api.request("PATCH", f"{path}/status", {"status": provision(api, namespace, name, uid)})


with ThreadPoolExecutor(8) as pool:
    list(pool.map(serve, api.request("GET", f"{_ZELDA}/zusers")["items"]))
signal.pause()  # Its memory is read from outside, and an exit would look like a crash.

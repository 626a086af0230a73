"""Storing many ZUsers, and timing how long they take to become Ready."""

import time

from common.families.people.models import ZUSER
from common.kube import kinds
from common.kube.objects import condition_of, key_of, new_object, version_of
from common.rbac.bindings import Grant, binding, user_subject
from tests.benchmarks import rig

PER_NAMESPACE = 100
_LONGEST_RUN = 1800


def user(namespace, name, **spec):
    return new_object(ZUSER, namespace, name, spec={"roles": [{"name": "view"}], **spec})


def store_users(client, size, unrelated=0):
    """`unrelated` is how many Secrets, and as many RoleBindings, belong to somebody else."""
    homes = [f"team-{number:03}" for number in range(size // PER_NAMESPACE)]
    rig.create_all(client, (new_object(kinds.NAMESPACE, "", home) for home in homes))
    rig.create_all(client, (user(homes[n % len(homes)], f"user-{n}") for n in range(size)))
    for_others = [(homes[n % len(homes)], f"other-{n}") for n in range(unrelated)]
    data = {"password": "A" * 1024}
    rig.create_all(client, (new_object(kinds.SECRET, *key, data=data) for key in for_others))
    rig.create_all(
        client,
        (
            binding(name, Grant("ClusterRole", "view", home), [user_subject(name)])
            for home, name in for_others
        ),
    )


class Race:
    """Times from its creation until every stored ZUser has been seen Ready."""

    def __init__(self, client, size):
        self._client, self._size = client, size
        self._version = version_of(next(client.pages(ZUSER, size=1)))
        self._started = time.perf_counter()
        self.ready = {}

    def finish(self):
        while time.perf_counter() - self._started < _LONGEST_RUN:
            since = {"resourceVersion": self._version, "timeoutSeconds": "60"}
            for _, obj in self._client.watch(ZUSER, "", timeout=90, **since):
                self._version = version_of(obj)
                if (condition_of(obj, "Ready") or {}).get("status") == "True":
                    self.ready[key_of(obj)] = True
                if len(self.ready) == self._size:
                    return time.perf_counter() - self._started
        raise TimeoutError(f"only {len(self.ready)} of {self._size} became Ready")

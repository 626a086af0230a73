"""One review's access to the cluster: the cache, and the API server within a deadline."""

import time
from contextlib import suppress

from common.kube.cache import Cache
from common.kube.client import Client, Pending, none_if
from common.kube.errors import KubeError, NotServedError, UnreachableError
from common.kube.kinds import Kind
from common.kube.objects import Obj, dig
from common.kube.store import Store
from common.kube.view import View

# A warning is not worth a request for each of an object's thousands of possible references.
_MOST_CONFIRMED_ABSENCES = 8


class MustWait(BaseException):
    """A review that runs on the event loop needs to wait, and must start over in a thread.

    Like a cancellation, it is no Exception, so that nothing on the way handles it as a failure.
    """


class ClusterView(View):
    """A failed look-up raises KubeError, which refuses the request."""

    def __init__(self, client: Client, cache: Cache, *, deadline: float, may_wait: bool) -> None:
        self._client = client
        self._cache = cache
        self._deadline = deadline
        self._may_wait = may_wait
        self._confirmations = _MOST_CONFIRMED_ABSENCES
        self._fetched: dict[tuple[Kind, str, str], Obj | None] = {}

    def time_left(self) -> float:
        """Seconds that the review may still wait. Call it before anything that waits."""
        if not self._may_wait:
            raise MustWait
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise UnreachableError("the API server did not answer in time")
        return left

    def start_asking(self, kind: Kind, question: Obj) -> Pending[Obj]:
        """Post a review, such as a SubjectAccessReview."""
        return self._client.start("POST", kind.path(), question, timeout=self.time_left())

    def fetch(self, kind: Kind, namespace: str, name: str) -> Obj | None:
        """Read past the cache, once in a review."""
        return self.start_fetch(kind, namespace, name)()

    def prefetch(self, *wanted: tuple[Kind, str, str]) -> None:
        """Read side by side what the review is about to `fetch` one by one."""
        for pending in [self.start_fetch(*each) for each in wanted]:
            pending()

    def start_fetch(self, kind: Kind, namespace: str, name: str) -> Pending[Obj | None]:
        key = (kind, namespace, name)
        if key in self._fetched:
            return lambda: self._fetched[key]
        served = self.resolve(kind)
        pending = self._client.start_get(served, namespace, name, timeout=self.time_left())
        return lambda: self._fetched.setdefault(key, none_if(NotServedError, pending))

    def fetch_all(self, kind: Kind, namespace: str = "") -> list[Obj]:
        """List past the cache, which may lack an object just created. For small collections."""
        return self.start_fetch_all(kind, namespace)()

    def start_fetch_all(self, kind: Kind, namespace: str) -> Pending[list[Obj]]:
        path = self.resolve(kind).path(namespace)
        pending = self._client.start("GET", path, timeout=self.time_left())
        return lambda: dig(none_if(NotServedError, pending), "items") or []

    def seconds_out_of_touch(self, kind: Kind) -> float:
        return self._cache.seconds_out_of_touch(kind)

    def store(self, kind: Kind) -> Store:
        cache = self._cache
        if not cache.is_settled(kind) and not cache.wait_until_settled(kind, self.time_left()):
            raise UnreachableError(f"{kind.resource} could not be listed in time")
        return cache.store(kind)

    def serves(self, kind: Kind) -> bool:
        return self._cache.serves(kind)

    def resolve(self, kind: Kind) -> Kind:
        return self._cache.resolve(kind)

    def schema(self, kind: Kind) -> Obj | None:
        return self._cache.schema(kind)

    def confirm(self, kind: Kind, namespace: str, name: str) -> Obj | None:
        return self.get(kind, namespace, name) or self.fetch(kind, namespace, name)

    def lacks(self, kind: Kind, namespace: str, name: str) -> bool:
        if not super().lacks(kind, namespace, name):
            return False
        # The object may be the previous document of the same `kubectl apply`.
        self._confirmations -= 1
        if self._confirmations >= 0:
            with suppress(KubeError):
                return self.fetch(kind, namespace, name) is None
        return True

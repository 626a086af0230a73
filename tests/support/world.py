"""A scenario played on a sandbox whose only controller is the test's own."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

import urllib3
from botocore.exceptions import ClientError

from common import catalog
from common.kube import kinds
from common.kube.connect import connect
from common.kube.errors import ApiError, NotFoundError, StaleError
from common.kube.kinds import Kind
from common.kube.objects import (
    Obj,
    is_terminating,
    key_of,
    name_of,
    namespace_of,
    owner_references_of,
    uid_of,
)
from common.ownership import GRANTED_BY_ANNOTATION
from common.settings import ControllerSettings
from tests.support import snapshot
from tests.support.mortal import MortalController
from tests.support.waiting import TIMEOUT, eventually

_BUILT_IN = (
    kinds.NAMESPACE,
    kinds.SERVICE_ACCOUNT,
    kinds.SECRET,
    kinds.ROLE,
    kinds.ROLE_BINDING,
    kinds.CLUSTER_ROLE,
    kinds.CLUSTER_ROLE_BINDING,
)
_MOST_LIVES = 8


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """What the generic fault tests need to know about a family."""

    name: str
    settings: ControllerSettings
    kinds: Sequence[Kind]
    """Its custom kinds."""
    given: Sequence[Obj]
    """Namespaces and the like, which are there throughout."""
    created: Sequence[Obj]
    changed: Sequence[Obj]
    """The whole of what is declared after the change. The third step deletes it all."""
    made: Mapping[str, int]
    """How many objects of these kinds there must be once `created` is served."""
    stays: Sequence[str] = ()
    """What is meant to outlive the third step, by its name in a snapshot."""
    edits: Sequence[Callable[[Random], Obj]] = ()
    """For random histories: each gives some version of one object."""
    first: Sequence[Obj] = ()
    """Applied at the start of each history, and never deleted."""
    last: Sequence[Obj] = ()
    """Applied at the end of each history, to account for what `stays`."""
    uses_aws: bool = False
    predates_admission: bool = False
    constants: Mapping[str, object] = field(default_factory=dict)
    """Waits of the reconcilers to shorten, by dotted name."""

    @property
    def steps(self):
        return {"create": self.created, "change": self.changed, "delete": []}


class World:
    ignores_granted_by = False
    """It names whoever last added something, so different histories rightly differ in it."""

    def __init__(self, sandbox, scenario):
        self.scenario = scenario
        self.kubeconfig = Path(sandbox.controller.env["KUBECONFIG"])
        self.admin = connect(sandbox.kubeconfig).client
        self._aws = None
        if scenario.uses_aws:
            eks = sandbox.aws("eks", region=snapshot.EKS["region"])
            self._aws = [sandbox.aws("iam"), sandbox.aws("s3"), eks]
        self._reset_aws = f"{sandbox.moto_url}/moto-api/reset"
        self._declared = {}
        self._before = set()
        self._before = {uid_of(obj) for obj in self._objects()}
        self._give()

    def controller(self, *, crash_after=None, kubeconfig=None, **settings):
        settings = replace(self.scenario.settings, **settings)
        return MortalController(kubeconfig or self.kubeconfig, settings, crash_after)

    def declare(self, objects):
        """Apply these, and delete what was declared before and is not among them."""
        wanted = {_identity(obj): obj for obj in objects}
        for identity in reversed([each for each in self._declared if each not in wanted]):
            self.delete(self._declared[identity])
        for obj in objects:
            self.apply(obj)

    def apply(self, obj):
        kind, key = _identity(obj)
        self._declared[kind, key], obj = obj, deepcopy(obj)
        for owner in owner_references_of(obj):
            owner["uid"] = uid_of(self.admin.get(_kind_of(owner), key.namespace, owner["name"]))
        eventually(lambda: self._put(kind, obj))

    def delete(self, obj):
        kind, key = _identity(obj)
        self._declared.pop((kind, key), None)
        with suppress(NotFoundError):
            self.admin.request("DELETE", kind.path(*key))

    def is_going(self, obj):
        """Whether an earlier object of that name is still terminating."""
        kind, key = _identity(obj)
        return is_terminating(self.admin.get(kind, *key) or {})

    def state(self):
        objects = self._objects()
        state = snapshot.of_objects(self.admin, objects)
        if self.ignores_granted_by:
            for metadata in (each["metadata"] for each in state.values()):
                metadata.setdefault("annotations", {}).pop(GRANTED_BY_ANNOTATION, None)
        try:
            return state | (snapshot.of_aws(*self._aws, objects) if self._aws else {})
        except ClientError as error:  # To `eventually`, this means "not yet".
            raise AssertionError("AWS changed while it was read") from error

    def wait_for(self, expected, *, unless=lambda: False):
        __tracebackhide__ = True

        def reached():
            if not unless():
                assert self.state() == expected
            return True

        eventually(reached)

    def settle(self):
        """With no faults: start controllers until one finds nothing to do. Returns the state."""
        for _ in range(_MOST_LIVES):
            before = self.state()
            if self.writes_of_one_more_reconcile() == 0 and self.state() == before:
                return before
        raise AssertionError(f"{_MOST_LIVES} controllers in a row each found something to write")

    def writes_of_one_more_reconcile(self):
        with self.controller() as controller:
            eventually(lambda: controller.is_idle() and not self.has_terminating())
        return controller.writes

    def has_terminating(self):
        return any(map(is_terminating, self._objects()))

    def reset(self):
        """Back to `given`, by way of a clean deletion."""
        self.declare([])
        self.settle()
        self.sweep()

    def sweep(self, *, everything=False):
        """Remove what is left, whoever made it."""
        given = set() if everything else set(map(_identity, self.scenario.given))
        while left := [obj for obj in self._objects() if _identity(obj) not in given]:
            for obj in left:
                with suppress(NotFoundError, StaleError):
                    self._destroy(obj)
        self._declared.clear()
        if everything and self._aws and self.state():
            urllib3.request("POST", self._reset_aws, timeout=TIMEOUT)
        if not everything:
            self._give()

    def _put(self, kind, obj):
        try:
            stored = self.admin.get(kind, *key_of(obj))
            if stored is None:
                return self.admin.create(kind, obj)
            metadata = stored["metadata"] | obj["metadata"]
            return self.admin.replace(kind, stored | obj | {"metadata": metadata})
        except ApiError as error:
            # A controller wrote in between, or admission still knows a namesake that has gone.
            raise AssertionError(f"not stored yet: {error}") from error

    def _give(self):
        for obj in self.scenario.given:
            self.apply(obj)
        self._declared.clear()

    def _destroy(self, obj):
        kind = _kind_of(obj)
        if obj["metadata"].get("finalizers"):
            obj = self.admin.patch(kind, obj, {"metadata": {"finalizers": None}})
        self.admin.delete(kind, obj)

    def _objects(self):
        """All that was not there at first, but for the accounts that Kubernetes itself makes."""
        listed = [
            obj for kind in (*self.scenario.kinds, *_BUILT_IN) for obj in self.admin.list(kind)
        ]
        if self._aws:  # IRSAs' receipts
            listed += self.admin.list(kinds.CONFIG_MAP, self.scenario.settings.namespace)
        found = [obj for obj in listed if uid_of(obj) not in self._before]
        for namespace in found:
            if namespace["kind"] == kinds.NAMESPACE.name and is_terminating(namespace):
                self._finish(namespace, found)
        return [
            obj for obj in found if (obj["kind"], name_of(obj)) != ("ServiceAccount", "default")
        ]

    def _finish(self, namespace, objects):
        """Do as the namespace controller would, without its five seconds' wait."""
        inside = [obj for obj in objects if namespace_of(obj) == name_of(namespace)]
        with suppress(NotFoundError, StaleError):
            for obj in inside:
                self.admin.delete(_kind_of(obj), obj)
            if not inside:
                path = kinds.NAMESPACE.path("", name_of(namespace), "finalize")
                self.admin.request("PUT", path, {**namespace, "spec": {}})


def _identity(obj):
    return _kind_of(obj), key_of(obj)


def _kind_of(obj):
    return catalog.find_kind(obj["apiVersion"], obj["kind"])

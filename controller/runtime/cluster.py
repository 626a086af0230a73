"""One cluster, as reconcilers reach it: a cache to read, and writes that show in it at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from common import catalog, install
from common.hook_paths import path_of, validation_path
from common.kube import kinds
from common.kube.cache import Cache
from common.kube.client import Client
from common.kube.kinds import Kind
from common.kube.objects import Obj, dig, name_of, uid_of, version_of
from common.kube.store import Index


def change_to(old: Obj | None, new: Obj | None) -> tuple[str, str]:
    """Names one change to one object, alike for its writer and for whoever watches it."""
    return uid_of(new or old or {}), version_of(new or {})


def _checked_resources(configuration: Obj) -> Iterator[str]:
    is_ours = name_of(configuration) == install.WEBHOOK_CONFIGURATION
    return (
        f"{resource}.{group} {path_of(hook)}"
        for hook in (configuration.get("webhooks") or () if is_ours else ())
        for rule in hook.get("rules", ())
        # The hook that warns of deletions checks nobody.
        if "*" in rule["operations"] or {"CREATE", "UPDATE"} <= set(rule["operations"])
        for group in rule["apiGroups"]
        for resource in rule["resources"]
    )


def _expected_check(kind: Kind) -> str:
    definition = catalog.definition_of(kind)
    assert definition, f"{kind.name} is guarded, but is not in the catalog"
    return f"{kind.resource} {validation_path(definition.family)}"


_CHECKED = Index(kinds.VALIDATING_CONFIGURATION, _checked_resources)


@dataclass(frozen=True)
class Cluster:
    name: str
    client: Client
    cache: Cache
    written: set[tuple[str, str]] = field(default_factory=set)
    """The changes made through this instance, of which each pass has its own."""

    def fetch(self, kind: Kind, namespace: str, name: str) -> Obj | None:
        """Read past the cache."""
        return self.client.get(self.cache.resolve(kind), namespace, name)

    def create(self, kind: Kind, obj: Obj) -> Obj:
        served = self.cache.resolve(kind)
        created = self.client.create(served, {**obj, "apiVersion": served.api_version})
        return self._record(kind, created)

    def patch(self, kind: Kind, seen: Obj, changes: Obj, subresource: str = "") -> Obj:
        """Raises StaleError if the object is no longer as it was `seen`."""
        patched = self.client.patch(self.cache.resolve(kind), seen, changes, subresource)
        return self._record(kind, patched)

    def delete(self, kind: Kind, seen: Obj) -> bool:
        """False if it was gone already. Raises StaleError if it is no longer as it was `seen`."""
        answer = self.client.delete(self.cache.resolve(kind), seen)
        if answer and (dig(answer, "metadata", "finalizers") or dig(answer, "spec", "finalizers")):
            self._record(kind, answer)
        else:
            self.written.add(change_to(seen, None))
            self.cache.record_write(kind, seen, deleted=True)
        return answer is not None

    def is_guarded(self, *guarded: Kind) -> bool:
        """Whether this release's hook checks who asks for each of these kinds that is served."""
        served = filter(self.cache.serves, guarded)
        return all(self.cache.find_keys(_CHECKED, _expected_check(kind)) for kind in served)

    def _record(self, kind: Kind, stored: Obj) -> Obj:
        self.written.add(change_to(None, stored))
        self.cache.record_write(kind, stored)
        return stored

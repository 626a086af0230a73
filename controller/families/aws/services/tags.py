"""The tags that say whose a role, bucket or provider is. AWS stores them: never rename one."""

from collections.abc import Mapping
from typing import NamedTuple

from common.kube.objects import Key

_KEYS = ("grantkeeper.dev/cluster", "grantkeeper.dev/namespace", "grantkeeper.dev/name")


class Mark(NamedTuple):
    """The resource that something in AWS serves. No uid, so that a restored one finds it again."""

    cluster: str
    key: Key

    @property
    def tags(self) -> dict[str, str]:
        return dict(zip(_KEYS, (self.cluster, *self.key), strict=True))


def mark_in(tags: Mapping[str, str]) -> Mark | None:
    cluster, namespace, name = (tags.get(key, "") for key in _KEYS)
    return Mark(cluster, Key(namespace, name)) if cluster else None


def cluster_in(tags: Mapping[str, str]) -> str | None:
    return tags.get(_KEYS[0])

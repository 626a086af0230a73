"""Makes the key for seals where there is none, so that deleting its Secret replaces it."""

import threading
from contextlib import suppress

import structlog

from common import install, seals
from common.kube import kinds
from common.kube.cache import Cache
from common.kube.client import Client
from common.kube.errors import AlreadyExistsError, KubeError
from common.kube.reflector import Source

_SECONDS_TO_RETRY = 5.0

_log = structlog.get_logger()


def source(namespace: str) -> Source:
    return Source.single(kinds.SECRET, namespace, install.SEAL_SECRET)


def keep(client: Client, cache: Cache, namespace: str) -> None:
    """Runs for ever."""
    changed = threading.Event()
    cache.store(kinds.SECRET).subscribe(lambda old, new: changed.set())
    while True:
        changed.clear()
        is_listed = cache.wait_until_settled(kinds.SECRET, _SECONDS_TO_RETRY)
        if is_listed and cache.lacks(kinds.SECRET, namespace, install.SEAL_SECRET):
            try:
                with suppress(AlreadyExistsError):  # Another replica was first.
                    client.create(kinds.SECRET, seals.new_secret(namespace))
                    _log.info("seal key created", secret=install.SEAL_SECRET)
            except KubeError as error:
                _log.warning("cannot create the seal key", error=str(error))
        changed.wait(_SECONDS_TO_RETRY)

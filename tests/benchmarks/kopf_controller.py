"""The peer for convergence: the floor's writes, in kopf, with its log lines kept out of Events."""

import os

import kopf

from common.ownership import FINALIZER
from tests.benchmarks.provision import BareApi, OfficialApi, provision

api = {"official": OfficialApi, "bare": BareApi}[os.environ["PEER_CLIENT"]]()


@kopf.on.startup()
def configure(settings, **_):
    settings.posting.enabled = False
    settings.persistence.finalizer = FINALIZER
    settings.execution.max_workers = 8
    settings.persistence.progress_storage = kopf.AnnotationsProgressStorage()


@kopf.on.create("zusers")
def create(namespace, name, uid, patch, **_):
    patch.status.update(provision(api, namespace, name, uid))


@kopf.on.delete("zusers")
def delete(**_):
    """Having this handler is what makes kopf keep the finalizer."""

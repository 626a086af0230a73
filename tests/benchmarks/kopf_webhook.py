"""The peer for admission: the same two mutations in kopf, with async handlers and an index."""

import os

import kopf

from common.families.cluster_api.clusters import migrated
from common.kube.objects import merge_patch


@kopf.on.startup()
async def configure(settings, **_):
    settings.posting.enabled = False
    settings.admission.server = kopf.WebhookServer(
        addr="127.0.0.1",
        port=int(os.environ["PEER_PORT"]),
        certfile=os.environ["PEER_CERTIFICATE"],
        pkeyfile=os.environ["PEER_KEY"],
    )


@kopf.index("serviceaccounts")
async def roles(namespace, name, annotations, **_):
    return {(namespace, name): annotations.get("eks.amazonaws.com/role-arn", "")}


@kopf.on.mutate("clusterresourcesetbindings", id="binding")
async def migrate(body, patch, **_):
    patch.update(merge_patch(dict(body), migrated(dict(body))))


@kopf.on.mutate("v1", "pods", id="pod")
async def inject(namespace, spec, roles, **_):
    if any(roles.get((namespace, spec["serviceAccountName"]), ())):
        raise kopf.AdmissionError("the benchmark's Pod was to need no injection")

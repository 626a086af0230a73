"""From the flags that name files or a cluster to what a question is put to."""

from pathlib import Path

from analysis.access import listing, sources
from analysis.access.sources import Sources
from analysis.files.read import read
from cli.options import Target
from cli.output import console
from common.kube.client import Client
from common.settings import Settings
from common.text import enumerate_some


def files_or_cluster(
    target: Target,
    files: list[Path] | None,
    exclude: list[str] | None,
    settings: Settings,
    about: str | None = None,
    default_namespace: str | None = None,
) -> tuple[Sources, Client | None]:
    """`about` is the one namespace that the question concerns, if it concerns only one."""
    if files:
        manifests = read(files, exclude=exclude or ())
        return announced(
            sources.from_files(manifests, settings, default_namespace or "default")
        ), None
    client = target.connect().client
    return Sources.of(listing.from_cluster(client, settings, about)), client


def announced(found: Sources) -> Sources:
    if len(found.clusters) > 1:
        names = enumerate_some(list(found.clusters), 10)
        console.remark(f"Folders that define the same objects are read as clusters: {names}.")
    return found

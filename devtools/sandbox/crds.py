"""Which CRDs a sandbox gets, and installing them."""

from collections.abc import Collection, Iterable
from pathlib import Path

import manifests
from analysis.files.read import read as read_manifests
from common.errors import UsageError
from common.kube.objects import Obj, dig
from devtools.sandbox.kubectl import Kubectl
from devtools.sandbox.waiting import wait_for

MANIFESTS = Path(manifests.__file__).parent


def choose(replacements: Iterable[Path] = (), without: Collection[str] = ()) -> dict[str, Obj]:
    """The shipped CRDs by name, overlaid with `replacements`, less some groups or names."""
    crds = read([MANIFESTS / "crds", *replacements])
    return {
        name: crd
        for name, crd in crds.items()
        if name not in without and name.partition(".")[2] not in without
    }


def read(paths: Iterable[Path]) -> dict[str, Obj]:
    """The CRDs in files and folders, by name. A later one replaces an earlier one."""
    return {crd["metadata"]["name"]: crd for path in paths for crd in _crds_in(path)}


def install(kubectl: Kubectl, crds: dict[str, Obj]) -> None:
    if crds:
        # Server-side, because some CRDs are too large for apply's annotation.
        kubectl.apply(*crds.values(), flags=("--server-side", "--validate=false"))
        served = {name for name, crd in crds.items() if _is_served(crd)}
        wait_for("the CRDs to be served", lambda: served <= discovered(kubectl))


def discovered(kubectl: Kubectl) -> set[str]:
    """What kubectl and the garbage collector can find. A CRD is Established before that."""
    return set(kubectl("api-resources", "-o", "name", check=False).stdout.split())


def _is_served(crd: Obj) -> bool:
    return any(version.get("served") for version in crd["spec"]["versions"])


def _crds_in(path: Path) -> list[Obj]:
    found = read_manifests([path])
    if found.unreadable:
        raise UsageError(str(found.unreadable[0]))
    crds = [document.body for document in found.documents if _is_crd(document.body)]
    if not crds:
        raise UsageError(f"{path} holds no CustomResourceDefinition: name a file or folder of them")
    return crds


def _is_crd(document: Obj) -> bool:
    is_named = isinstance(dig(document, "metadata", "name"), str)
    return is_named and document.get("kind") == "CustomResourceDefinition"

"""Rewrites the generated files; with --check it only names the stale ones."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import manifests
from common import catalog
from common.errors import GrantkeeperError
from controller.reconcilers import RECONCILERS
from devtools.generate import (
    crds,
    dashboard,
    files,
    gitops,
    hooks,
    kustomize,
    roles,
    upgrade,
    values,
)
from devtools.sandbox import binaries
from webhook.admission import RULES

_ROOT = Path(manifests.__file__).parent


def _stages() -> Iterator[tuple[files.Files, tuple[str, ...]]]:
    """Lazily and in order, since the last stage renders what the others wrote into the chart."""
    yield crds.generate(catalog.definitions()), crds.FOLDERS
    yield hooks.generate(RULES), hooks.FOLDERS
    yield upgrade.generate(catalog.definitions()), upgrade.FOLDERS
    yield roles.generate(RULES, RECONCILERS), roles.FOLDERS
    yield values.generate() | dashboard.generate() | gitops.generate(catalog.definitions()), ()
    yield kustomize.generate(binaries.helm(), _ROOT / "chart"), kustomize.FOLDERS


def _run(check: bool) -> None:
    stale = []
    for wanted, folders in _stages():
        names = files.stale(_ROOT, wanted, folders)
        stale += names
        if not check:
            files.write(_ROOT, wanted, names)
    for name in stale:
        print(f"{'stale' if check else 'updated'}: manifests/{name}")
    if check and stale:
        raise GrantkeeperError("generated files are stale; run `make manifests`")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m devtools.generate", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if stale")
    try:
        _run(parser.parse_args().check)
    except GrantkeeperError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()

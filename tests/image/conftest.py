"""The built image, unpacked. `make image-test` names it and the engine that holds it."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Image:
    root: Path
    env: dict
    user: str


def _run(*command):
    return subprocess.check_output(command, text=True).strip()


@pytest.fixture(scope="session")
def image(tmp_path_factory):
    engine, name = os.environ["IMAGE_ENGINE"], os.environ["IMAGE"]
    folder = tmp_path_factory.mktemp("image")
    root, archive = folder / "root", folder / "root.tar"
    if engine == "buildah":
        config = json.loads(_run(engine, "inspect", "--type=image", name))["OCIv1"]["config"]
        (folder / "Dockerfile").write_text(f"FROM {name}\n")
        _run(engine, "build", "--pull-never", f"--output=type=tar,dest={archive}", folder)
    else:
        config = json.loads(_run(engine, "image", "inspect", name))[0]["Config"]
        container = _run(engine, "create", name)
        try:
            _run(engine, "export", f"--output={archive}", container)
        finally:
            _run(engine, "rm", container)
    root.mkdir()
    _run("tar", "--extract", "--same-permissions", "--exclude=dev/*", "-f", archive, "-C", root)
    archive.unlink()
    return Image(root, dict(each.split("=", 1) for each in config["Env"]), config["User"])

"""Starts a sandbox, plays the scenes and stops."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from common.errors import GrantkeeperError
from common.text import count
from devtools.demo.stage import Stage, StepError
from devtools.demo.transcript import Transcript
from devtools.sandbox.sandbox import Options, Sandbox


def run(scenes: Iterable[Callable[[Stage], None]], options: Options) -> None:
    directory = Path(tempfile.mkdtemp(prefix="grantkeeper-demo-"))
    logs_matter = False
    try:
        _play(scenes, Sandbox(directory, options))
    except GrantkeeperError as error:
        logs_matter = any(directory.glob("*.log"))
        if isinstance(error, StepError):
            raise StepError(f"{error}; the logs are in {directory}") from error
        raise
    finally:
        if not logs_matter:
            shutil.rmtree(directory, ignore_errors=True)


def _play(scenes: Iterable[Callable[[Stage], None]], sandbox: Sandbox) -> None:
    started = time.monotonic()
    stage = Stage(sandbox, Transcript())
    stage.scene(
        "grantkeeper",
        """Starting a real Kubernetes control plane on this machine, with grantkeeper's webhook and
        controller installed and moto in place of AWS. Your own clusters are not touched.""",
    )
    with sandbox:
        for play in scenes:
            play(stage)
    stage.scene(
        "Done",
        f"""{count(stage.steps, "step")} went as expected in {time.monotonic() - started:.0f} s, and
        the cluster is gone. For one to explore: grantkeeper sandbox --dir DIR --examples""",
    )

"""`grantkeeper demo`."""

from typing import Annotated

import typer

from cli.commands.sandbox import Binaries, Kubernetes
from common.errors import UsageError
from common.text import quote


def demo(
    scene: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Play only this scene, such as zusers. Repeatable."),
    ] = None,
    binaries: Binaries = None,
    kubernetes: Kubernetes = None,
) -> None:
    """Start a sandbox, show grantkeeper at work with real kubectl calls, and stop."""
    from devtools.demo.runner import run
    from devtools.demo.scenes import SCENES
    from devtools.sandbox.sandbox import Options
    from devtools.sandbox.signals import interrupt_once

    for name in scene or ():
        if name not in SCENES:
            raise UsageError(f"there is no scene {quote(name)}: choose from {', '.join(SCENES)}")
    interrupt_once()
    chosen = [play for name, play in SCENES.items() if not scene or name in scene]
    run(chosen, Options(binaries=binaries, kubernetes=kubernetes))

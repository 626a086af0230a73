"""`grantkeeper access`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cli import options
from cli.access_options import AllNamespaces, NoHeaders, namespace_option, output_option
from common.settings import Settings


class _Output(StrEnum):
    TABLE = "table"
    WIDE = "wide"
    JSON = "json"
    DOT = "dot"
    MERMAID = "mermaid"


@options.with_flags_of(options.Target)
def access(
    target: options.Target,
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="SUBJECT",
            help="NAME, NAMESPACE/NAME, or either after zuser/, zgroup/, irsa/, consumer/, sa/, "
            "user/ or group/. Default: everyone whom grantkeeper gives access.",
        ),
    ] = None,
    namespace: Annotated[str | None, namespace_option("Only subjects from this namespace.")] = None,
    all_namespaces: AllNamespaces = False,
    files: Annotated[
        list[Path] | None,
        typer.Option(
            "--filename",
            "-f",
            metavar="PATH",
            help="Read these files or folders in place of a cluster. Repeatable.",
            readable=False,
        ),
    ] = None,
    output: Annotated[_Output, output_option()] = _Output.TABLE,
    no_headers: NoHeaders = False,
    consumer_scope: options.Scope = Settings.consumer_scope,
) -> None:
    """Show what a user, workload or consumer holds, through what, and until when."""
    from analysis.access import sources
    from analysis.access.by_subject import entitlements_of
    from analysis.files.read import read
    from cli.output import console
    from cli.output.graph import PICTURES

    if files:
        inventory = sources.from_files(read(files), consumer_scope, namespace or "default")
    else:
        client = target.connect().client
        inventory = sources.from_cluster(client, consumer_scope)
    everything = inventory.settled() if files else inventory.actual()
    console.warn(inventory.problems)
    entitlements = entitlements_of(
        everything, inventory.view, subject, None if all_namespaces else namespace
    )
    if output in PICTURES:
        print(PICTURES[output](entitlements))
    else:
        console.show(entitlements, output, headers=not no_headers, otherwise="No access found.")

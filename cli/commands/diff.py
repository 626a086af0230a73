"""`grantkeeper diff`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cli import options
from cli.access_options import NoHeaders, Paths, base_option, namespace_option, output_option
from common.errors import GrantkeeperError, UsageError
from common.settings import Settings


class _Output(StrEnum):
    TABLE = "table"
    JSON = "json"
    MARKDOWN = "markdown"


@options.with_flags_of(options.Target)
def diff(
    target: options.Target,
    paths: Paths,
    base: Annotated[
        list[Path] | None, base_option("Compare with these files in place of a cluster.")
    ] = None,
    namespace: Annotated[
        str | None, namespace_option("For objects that name none. Default: the context's.")
    ] = None,
    output: Annotated[_Output, output_option()] = _Output.TABLE,
    no_headers: NoHeaders = False,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="Exit 1 if access changes. Failures exit 2.")
    ] = False,
    consumer_scope: options.Scope = Settings.consumer_scope,
) -> None:
    """Show the access that applying files would add and remove."""
    from analysis.access import sources
    from analysis.access.changes import compare
    from analysis.files.read import read
    from cli.output import console, rows, table

    # Against a base, no files means that all were deleted.
    manifests = read(paths, may_be_empty=bool(base) and Path("-") not in paths)
    if base:
        namespace = namespace or "default"
        before = sources.from_base(read(base, may_be_empty=True), consumer_scope, namespace)
        after = sources.from_files(manifests, consumer_scope, namespace)
    else:
        try:
            connection = target.connect()
            before = sources.from_cluster(connection.client, consumer_scope)
        except GrantkeeperError as error:
            raise UsageError(str(error)) from error
        namespace = namespace or connection.namespace
        after = sources.from_files(manifests, consumer_scope, namespace, cluster=before.view)
    changes = compare(before, after)
    console.warn([*before.problems, *after.problems])
    if output is _Output.JSON:
        print(rows.changes_as_json(changes))
    elif output is _Output.MARKDOWN or not changes:
        print(rows.as_comment(changes))
    else:
        table.show(rows.CHANGE_HEADER, [*map(rows.change_row, changes)], headers=not no_headers)
    raise typer.Exit(int(exit_code and bool(changes)))

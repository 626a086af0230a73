"""`grantkeeper who-can`."""

from enum import StrEnum
from typing import Annotated

import typer

from cli import options
from cli.access_options import (
    AllNamespaces,
    Exclude,
    Filenames,
    NoHeaders,
    namespace_option,
    output_option,
)
from common.errors import UsageError
from common.rbac.rules import VERBS
from common.settings import Settings


class _Output(StrEnum):
    TABLE = "table"
    WIDE = "wide"
    JSON = "json"
    CSV = "csv"


def _verbs(incomplete: str) -> list[str]:
    return [verb for verb in VERBS if verb.startswith(incomplete)]


@options.with_flags_of(options.Target)
def who_can(
    target: options.Target,
    verb: Annotated[
        str | None,
        typer.Argument(metavar="VERB", help="Such as get, delete or '*'.", autocompletion=_verbs),
    ] = None,
    resource: Annotated[
        str | None,
        typer.Argument(
            metavar="RESOURCE",
            help="Such as secrets, deploy.apps, secret/NAME, pods/exec or /metrics.",
        ),
    ] = None,
    namespace: Annotated[str | None, namespace_option("Where. Default: anywhere.")] = None,
    all_namespaces: AllNamespaces = False,
    subresource: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as log or scale.")
    ] = None,
    iam_policy: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Ask who reaches this IAM policy, by name or ARN."),
    ] = None,
    files: Filenames = None,
    exclude: Exclude = None,
    output: Annotated[_Output, output_option()] = _Output.TABLE,
    no_headers: NoHeaders = False,
) -> None:
    """Show everyone who has a right, and the chain that gives it to them."""
    if (verb or resource or subresource) if iam_policy else not (verb and resource):
        raise UsageError("give either VERB RESOURCE, as in `get secrets`, or --iam-policy NAME")

    from analysis.access import answer, by_permission, resources
    from cli.inputs import files_or_cluster
    from cli.output import console

    where = None if all_namespaces else namespace
    sources, client = files_or_cluster(target, files, exclude, Settings(), where, namespace)
    style: str = output
    if verb and resource:
        question = resources.resolve(client, verb, resource, subresource)
        console.warn(question.doubts)
        found = answer.ask(sources, lambda each: by_permission.who_can(each, question, where))
        style = "chain" if output is _Output.TABLE else output
    else:
        policy = iam_policy or ""
        found = answer.ask(sources, lambda each: by_permission.who_reaches(each, policy, where))
    console.show(found, style, headers=not no_headers, otherwise="Nobody can")

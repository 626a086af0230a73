"""`grantkeeper who-can`."""

from enum import StrEnum
from typing import Annotated

import typer

from cli import options
from cli.access_options import AllNamespaces, NoHeaders, namespace_option, output_option
from common.errors import UsageError
from common.rbac.rules import VERBS
from common.settings import Settings


class _Output(StrEnum):
    TABLE = "table"
    JSON = "json"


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
    output: Annotated[_Output, output_option()] = _Output.TABLE,
    no_headers: NoHeaders = False,
) -> None:
    """Show everyone who has a right, and the chain that gives it to them."""
    if (verb or resource or subresource) if iam_policy else not (verb and resource):
        raise UsageError("give either VERB RESOURCE, as in `get secrets`, or --iam-policy NAME")

    from analysis.access import by_permission, resources, sources
    from cli.output import console

    client = target.connect().client
    question = resources.resolve(client, verb, resource, subresource) if verb and resource else None
    inventory = sources.from_cluster(client, Settings.consumer_scope)
    everything = inventory.actual()
    bound, where = (
        by_permission.Bound(everything, inventory.view),
        None if all_namespaces else namespace,
    )
    if question:
        entitlements = by_permission.who_can(bound, question, where)
        doubts = [*question.doubts, *by_permission.caveats(bound, question, where, inventory.view)]
    else:
        entitlements, doubts = (
            by_permission.who_reaches(everything, bound, iam_policy or "", where),
            [],
        )
    console.warn([*inventory.problems, *doubts])
    style = "wide" if question and output is _Output.TABLE else output
    console.show(entitlements, style, headers=not no_headers, otherwise="Nobody can.")

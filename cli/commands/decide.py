"""`grantkeeper approve`, `deny`, `end` and `extend`."""

import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Annotated, Literal

import typer

from cli import options
from cli.commands.request import Home
from common.errors import GrantkeeperError, UsageError

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The request.", show_default=False)]
_Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the record.")]
_Yes = Annotated[bool, typer.Option("--yes", help="Do not ask whether you are sure.")]


@options.with_flags_of(options.Target)
def approve(
    target: options.Target,
    name: _Name,
    duration: Annotated[
        str | None, typer.Option("--for", metavar="DURATION", help="Less time than was asked for.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option("--in", metavar="NS", help="Approve only this namespace. Repeatable."),
    ] = None,
    reason: _Reason = None,
    namespace: Home = None,
    yes: _Yes = False,
) -> None:
    """Show what a request asks for, and approve it."""
    if duration:
        options.parse_duration_flag("--for", duration, least=timedelta(seconds=1))
    _decide(target, namespace, name, "Approve", yes, only or (), reason=reason, duration=duration)


@options.with_flags_of(options.Target)
def extend(
    target: options.Target,
    name: _Name,
    duration: Annotated[
        str, typer.Option("--for", metavar="DURATION", help="For how much longer, as in 1h.")
    ],
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why. Default: the request's reason.")
    ] = None,
    new_name: Annotated[
        str | None,
        typer.Option("--name", metavar="TEXT", help="The new request's name. Default: generated."),
    ] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for its approval, and exit 1 if it does not come.")
    ] = False,
    namespace: Home = None,
) -> None:
    """Ask for more time after a running request of yours, and print the new request's name."""
    from cli.output import console, requests
    from common.kube.objects import name_of
    from operations.families.people import requesting

    options.parse_duration_flag("--for", duration, least=timedelta(seconds=1))
    connection = target.connect()
    client = connection.client
    earlier = requesting.named(connection, namespace, name)
    made = requesting.extend(client, earlier, duration, reason, new_name)
    print(name_of(made), flush=True)
    console.remark(requests.next_step(made))
    if wait:
        console.remark(requests.access_under(requesting.wait_for_access(client, made)))


def _stopping(verdict: Literal["Deny", "End"], summary: str) -> Callable[..., None]:
    def command(
        target: options.Target,
        name: _Name,
        reason: _Reason = None,
        namespace: Home = None,
        yes: _Yes = False,
    ) -> None:
        _decide(target, namespace, name, verdict, yes, reason=reason)

    # Typer takes a command's name and help from these.
    command.__name__, command.__doc__ = verdict.lower(), summary
    return options.with_flags_of(options.Target)(command)


deny = _stopping("Deny", "Show what a request asks for, and deny it for good.")
end = _stopping("End", "End a request early, as its requester or as an approver.")


def _decide(
    target: options.Target,
    namespace: str | None,
    name: str,
    verdict: Literal["Approve", "Deny", "End"],
    yes: bool,
    only: Sequence[str] = (),
    **more: str | None,
) -> None:
    from cli.output import console, decisions, requests
    from operations.families.people import requesting

    connection = target.connect()
    request = requesting.named(connection, namespace, name)
    requests.describe(request)
    decisions.describe_terms(request, only, more.get("duration"))
    if not yes:
        print(f"{verdict} it? [y/N] ", end="", file=sys.stderr, flush=True)
        if not (answer := sys.stdin.readline()):
            console.remark("")
            raise UsageError("there is nobody to ask; add --yes")
        if answer.strip().lower() not in ("y", "yes"):
            raise GrantkeeperError("nothing was decided")
    requesting.decide(connection.client, request, verdict, {**more, "namespaces": list(only)})
    print({"Approve": "Approved.", "Deny": "Denied.", "End": "Ended."}[verdict])

"""Lets the webhook take the arguments of amazon-eks-pod-identity-webhook's Deployment."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand

# These say how that program logs, and where it gets its certificate.
_NO_EFFECT = re.compile(
    r"--(in-cluster|logtostderr|alsologtostderr)(=.*)?|(--service-name|--tls-secret|--?v)=.*"
)
_REGIONAL = re.compile(r"--sts-regional-endpoint(?:=(?:(1|t|true)|0|f|false))?", re.IGNORECASE)


class WebhookCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, list(_as_ours(args)))


def _as_ours(arguments: list[str]) -> Iterator[str]:
    for each in arguments:
        if _NO_EFFECT.fullmatch(each):
            print(f"{each.partition('=')[0]} has no effect here", file=sys.stderr)
        elif not (regional := _REGIONAL.fullmatch(each)):
            yield each
        elif regional[1] or "=" not in each:
            yield "--sts-regional-endpoints"

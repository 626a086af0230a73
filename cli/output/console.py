"""The edge of the commands about access: the cluster in, the answer out."""

import sys
from collections.abc import Iterable, Sequence

from cli.output import rows, table
from common.entitlements import Entitlement
from common.text import printable


def remark(text: str) -> None:
    """On standard error, so that the answer stays fit for a pipe."""
    print(printable(text), file=sys.stderr)


def warn(problems: Iterable[str]) -> None:
    for problem in dict.fromkeys(problems):
        remark(f"Warning: {problem}")


def show(
    entitlements: Sequence[Entitlement], output: str, *, headers: bool, otherwise: str
) -> None:
    if output == "json":
        print(rows.entitlements_as_json(entitlements))
    elif entitlements:
        cells = [
            rows.row(entitlement, whole_chain=output == "wide") for entitlement in entitlements
        ]
        table.show(rows.HEADER, cells, headers=headers)
    else:
        remark(otherwise)

"""Rows of users' text as a table for a terminal, a pipe or a pull request."""

import re
import sys
from collections.abc import Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from common.text import printable

Row = Sequence[str]

_STYLES = {"+": "green", "-": "red", "~": "yellow"}


def show(header: Row, rows: Sequence[Row], *, headers: bool = True) -> None:
    if not sys.stdout.isatty():
        print(_as_plain([[name.upper() for name in header], *rows] if headers else rows))
        return
    columns = (Column(name.upper(), overflow="fold") for name in header)
    table = Table(
        *columns, box=box.SIMPLE_HEAD, show_header=headers, show_edge=False, pad_edge=False
    )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row), style=_STYLES.get(row[0]))
    Console().print(table)


def _as_plain(rows: Sequence[Row]) -> str:
    """As kubectl prints: one line a row, and at least three spaces between cells."""
    lines = [[*map(printable, row)] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "   ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def as_markdown(header: Row, rows: Sequence[Row]) -> str:
    lines = [header, ["---"] * len(header), *([*map(_code, row)] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _code(cell: str) -> str:
    """As code, a name makes no link, image or mention."""
    text = printable(cell)
    if "`" not in text and "|" not in text:
        return f"`{text}`" if text else ""
    # Renderers disagree on a backslash before a pipe, and agree on character references.
    escaped = re.sub(r"[^\w ./-]|_", lambda match: f"&#{ord(match[0])};", text)
    return f"<code>{escaped}</code>"

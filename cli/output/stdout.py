"""Standard output, whose failure must not be taken for an answer."""

import io
import os
import sys
from collections.abc import Callable
from typing import TypeVar

from common.errors import UsageError

T = TypeVar("T")


class UnwritableError(UsageError):
    """Not an OSError, which the command line library would turn into exit code 1."""


class _Checked(io.TextIOWrapper):
    def write(self, text: str, /) -> int:
        write = super().write
        return self._checked(lambda: write(text))

    def flush(self) -> None:
        self._checked(super().flush)

    def _checked(self, step: Callable[[], T]) -> T:
        try:
            return step()
        except OSError as error:
            # What is still buffered would fail once more as Python ends.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if isinstance(error, BrokenPipeError):
                sys.exit(UnwritableError.exit_code)
            raise UnwritableError(f"cannot write the output: {error.strerror}") from error


def check_writes() -> None:
    if sys.stdout is sys.__stdout__ and isinstance(sys.stdout, io.TextIOWrapper):
        encoding, by_line = (
            sys.stdout.encoding,
            sys.stdout.line_buffering or sys.stdout.write_through,
        )
        # A name that the terminal's encoding lacks is spelled out, and stops nothing.
        sys.stdout = _Checked(
            sys.stdout.buffer, encoding, "backslashreplace", line_buffering=by_line
        )

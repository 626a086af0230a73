"""What a rule has to say about an object: the field, the cause and the fix."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from common.errors import GrantkeeperError
from common.text import enumerate_some


class Severity(StrEnum):
    WARNING = "warning"
    """Legal, but probably unintended."""
    INVALID = "invalid"
    """Wrong whoever asks."""
    FORBIDDEN = "forbidden"
    """More than this requester may grant."""


@dataclass(frozen=True)
class Finding:
    severity: Severity
    field: str
    """A path such as `spec.roles[0].name`."""
    problem: str
    """Names the offending value, through `text.quote`. No capital, no full stop."""
    fix: str
    code: str | None = None
    """A warning's name, by which it can be accepted. Users store these: never rename one."""
    cause: str = ""
    """Of a refused grant, where `problem` is what was asked: what is missing for it."""

    @property
    def refuses(self) -> bool:
        return self.severity is not Severity.WARNING

    @property
    def message(self) -> str:
        problem = f"{self.problem}: {self.cause}" if self.cause else self.problem
        return f"{problem}; {self.fix}" + (f" [{self.code}]" if self.code else "")

    @property
    def lines(self) -> list[str]:
        """For where there is room for more than one."""
        return (
            [f"{self.field}: {self.problem}", self.cause, self.fix] if self.cause else [str(self)]
        )

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


def warning(field: str, problem: str, fix: str, *, code: str) -> Finding:
    """docs/warnings.md must explain the code."""
    return Finding(Severity.WARNING, field, problem, fix, code)


def invalid(field: str, problem: str, fix: str) -> Finding:
    return Finding(Severity.INVALID, field, problem, fix)


def forbidden(field: str, problem: str, fix: str, *, cause: str = "") -> Finding:
    return Finding(Severity.FORBIDDEN, field, problem, fix, cause=cause)


class InvalidObjectError(GrantkeeperError):
    """An object cannot be used. The webhook refuses it, and the controller stalls on it."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = list(findings)
        super().__init__(enumerate_some([str(each) for each in self.findings], separator=". "))

"""An object in a file, and a finding at a place in a file."""

import marshal
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from analysis.files.tree import Place
from common.findings import Finding
from common.kube.objects import Obj, dig
from common.text import printable

STDIN = "<stdin>"

# Longer than any label or annotation key, and short enough to keep the search linear.
_LONGEST_KEY = 400
_POSITION = re.compile(r"\[(\d+)\]")


@dataclass(frozen=True)
class Note:
    """A finding, and where to mend it."""

    path: str
    line: int
    column: int
    finding: Finding
    subject: str = ""
    """The object, as `Kind namespace/name`. Empty when the file could not be read."""

    @property
    def text(self) -> str:
        parts = (self.subject, self.finding.field, self.finding.message)
        return printable(": ".join(filter(None, parts)))

    @property
    def location(self) -> str:
        return printable(f"{self.path}:{self.line}")

    def __str__(self) -> str:
        return f"{self.location}: {self.text}"


class Document:
    def __init__(self, path: str, body: Obj, place: Place) -> None:
        self.path, self.body, self.line = path, body, place.line
        # Places outweigh the body, and only a document with a finding needs them again.
        self._packed_place = marshal.dumps(place[:])

    @cached_property
    def _place(self) -> Place:
        return Place(*marshal.loads(self._packed_place))

    def note(self, finding: Finding) -> Note:
        place, _ = self.find(finding.field)
        return Note(self.path, place.line, place.column, finding, self.subject)

    def find(self, field: str) -> tuple[Place, Any]:
        """The place and value of a field. For one that is not written, its nearest parent's."""
        place, value = self._place, self.body
        rest = f".{field}"
        while step := _next_step(rest, place):
            key, rest = step
            place, value = place.of(key), value[key]  # type: ignore[index]
        return place, value

    @property
    def location(self) -> str:
        return printable(f"{self.path}:{self.line}")

    @property
    def subject(self) -> str:
        metadata = self.body.get("metadata")
        name = dig(metadata, "name") or dig(metadata, "generateName")
        key = "/".join(_texts(dig(metadata, "namespace"), name))
        return " ".join(_texts(self.body.get("kind"), key))


def field_path(steps: Iterable[str | int]) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return path.removeprefix(".")


def _texts(*values: object) -> list[str]:
    return [value for value in values if value and isinstance(value, str)]


def _next_step(rest: str, place: Place) -> tuple[str | int, str] | None:
    """A key may itself hold dots and brackets, so the longest one that exists is taken."""
    parts = place.parts or {}
    if (position := _POSITION.match(rest)) and int(position[1]) in parts:
        return int(position[1]), rest[position.end() :]
    for end in range(min(len(rest), _LONGEST_KEY), 1, -1):
        if end == len(rest) or rest[end] in ".[":
            key = rest[1 : end - 1].strip('"') if rest[0] == "[" else rest[1:end]
            if key in parts:
                return key, rest[end:]
    return None

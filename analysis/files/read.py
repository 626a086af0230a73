"""From paths on a command line to the documents in them."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from analysis.files.document import STDIN, Document, Note
from analysis.files.parse import parse
from analysis.files.tree import Place, UnreadableError
from common.errors import UsageError
from common.findings import invalid
from common.text import printable

LARGEST_FILE = 32 * 2**20

_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass
class Manifests:
    documents: list[Document] = field(default_factory=list)
    unreadable: list[Note] = field(default_factory=list)
    """One for each file that gave no documents because of a fault."""
    files: int = 0
    strangers: int = 0
    """Documents that are no Kubernetes objects, such as a chart's values."""


def read(paths: Iterable[Path], *, may_be_empty: bool = False) -> Manifests:
    """Files, folders at any depth, and `-`. Raises UsageError for a path that yields nothing."""
    manifests = Manifests()
    for path in _files(paths, may_be_empty):
        name, before = STDIN if path is None else path.as_posix(), len(manifests.documents)
        manifests.files += 1
        try:
            for node in parse(_text_of(path)):
                _collect(manifests, name, node.value, node.place)
        except UnreadableError as error:
            finding = invalid("", error.problem, error.fix)
            manifests.unreadable.append(Note(name, error.line, 1, finding))
            continue
        # A renderer that failed must not pass for a clean result.
        if path is None and len(manifests.documents) == before and not may_be_empty:
            raise UsageError("standard input holds no objects; check the command that feeds it")
    return manifests


def _files(paths: Iterable[Path], may_be_empty: bool) -> Iterator[Path | None]:
    """Each file once, with None for standard input."""
    found: dict[str, Path | None] = {}
    for path in paths:
        if str(path) == "-":
            found["-"] = None
            continue
        files = list(_walk(path)) if os.path.isdir(path) else [path]  # noqa: PTH112 (never raises)
        if not files and not may_be_empty:
            raise UsageError(f"{printable(str(path))} holds no .yaml, .yml or .json file")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return iter(found.values())


def _walk(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise _cannot_read(error.filename, error)

    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                yield Path(folder, name)


def _text_of(path: Path | None) -> str:
    try:
        if path is None:
            data = sys.stdin.buffer.read(LARGEST_FILE + 1)
        else:
            with path.open("rb") as file:
                data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise _cannot_read(path or STDIN, error) from error
    if len(data) > LARGEST_FILE:
        raise UnreadableError(1, f"the file is over {LARGEST_FILE // 2**20} MiB", "split it")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(line, "the text is not UTF-8", "save the file as UTF-8") from None
    # Files joined with `cat` keep their byte order marks.
    return text.replace("\n\ufeff", "\n")


def _cannot_read(path: object, error: OSError) -> UsageError:
    return UsageError(printable(f"cannot read {path}: {error.strerror}; check the path"))


def _collect(manifests: Manifests, path: str, value: object, place: Place) -> None:
    if value is None:
        return
    if isinstance(value, list) and any(map(_is_object, value)):
        fix = "put --- between them, or make them the items of a `kind: List`"
        raise UnreadableError(place.line, "kubectl reads no bare list of objects", fix)
    if not isinstance(value, dict) or not _is_object(value):
        manifests.strangers += 1
    elif isinstance(value.get("items"), list):  # kubectl goes by this alone, whatever the kind.
        places = (place.parts or {})["items"].parts or {}
        # The API server leaves the type out of the items of a typed list.
        kind = str(value.get("kind") or "").removesuffix("List")
        header = {"apiVersion": value.get("apiVersion"), "kind": kind} if kind else {}
        for position, item in enumerate(value["items"]):
            typed = header | item if isinstance(item, dict) else item
            _collect(manifests, path, typed, places[position])
    else:
        manifests.documents.append(Document(path, value, place))


def _is_object(value: object) -> bool:
    return isinstance(value, dict) and ("apiVersion" in value or "kind" in value)

"""From paths on a command line to the documents in them."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from analysis.files import relevance
from analysis.files.document import STDIN, Document, Note
from analysis.files.parse import parse
from analysis.files.tree import Place, UnreadableError
from analysis.files.walk import Walker, cannot_read
from common.errors import UsageError
from common.findings import invalid
from common.text import printable

LARGEST_FILE = 32 * 2**20

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|\Z))", re.MULTILINE)


@dataclass
class Manifests:
    documents: list[Document] = field(default_factory=list)
    unreadable: list[Note] = field(default_factory=list)
    """For each file, the first fault that kept a document which may be ours from being read."""
    flawed: list[Note] = field(default_factory=list)
    """The same for documents that are none of our business."""
    unread: dict[str, str] = field(default_factory=dict)
    """By path, why a file or folder that seems to bear on access was not read."""
    roots: list[Path] = field(default_factory=list)
    files: int = 0
    strangers: int = 0
    """Documents that are no Kubernetes objects, such as a chart's values."""


def read(
    paths: Iterable[Path], *, may_be_empty: bool = False, exclude: Sequence[str] = ()
) -> Manifests:
    """Files, folders at any depth, and `-`. Raises UsageError for a path that yields nothing."""
    paths, walker = list(paths), Walker(exclude)
    manifests = Manifests(roots=[path for path in paths if str(path) != "-"], unread=walker.unread)
    for path in _files(paths, walker, may_be_empty):
        name, before = STDIN if path is None else path.as_posix(), _outcomes(manifests)
        manifests.files += 1
        try:
            text = text_of(path)
        except UnreadableError as error:
            manifests.unreadable.append(_note(name, error))
            continue
        _read_text(manifests, name, text, was_named=path is None or path in paths)
        # A renderer that failed must not pass for a clean result.
        if path is None and _outcomes(manifests) == before and not may_be_empty:
            raise UsageError("standard input holds no objects; check the command that feeds it")
    return manifests


def _outcomes(manifests: Manifests) -> int:
    return len(manifests.documents) + len(manifests.unreadable) + len(manifests.flawed)


def _files(paths: Iterable[Path], walker: Walker, may_be_empty: bool) -> Iterator[Path | None]:
    """Each file once, with None for standard input."""
    found: dict[str, Path | None] = {}
    for path in paths:
        if str(path) == "-":
            found["-"] = None
        elif not walker.excludes(path):
            is_folder = os.path.isdir(path)  # noqa: PTH112 (never raises)
            files = list(walker.files_in(path)) if is_folder else [path]
            if not files and not may_be_empty:
                raise UsageError(f"{printable(str(path))} holds no .yaml, .yml or .json file")
            for file in files:
                found.setdefault(os.path.realpath(file), file)
    return iter(found.values())


def _read_text(manifests: Manifests, path: str, text: str, *, was_named: bool) -> None:
    """After a fault each document is read by itself, so that a flaw in one hides no other."""
    try:
        _collect_all(manifests, path, text)
        return
    except UnreadableError:
        pass
    line, ours, others = 0, list[Note](), list[Note]()
    for part in _DOCUMENT_START.split(text):
        try:
            _collect_all(manifests, path, part, line)
        except UnreadableError as error:
            is_object = was_named or relevance.looks_like_an_object(part)
            (ours if is_object and relevance.may_be_ours(part) else others).append(
                _note(path, error)
            )
        line += part.count("\n")
    manifests.unreadable += ours[:1]
    manifests.flawed += others[:1]


def _collect_all(manifests: Manifests, path: str, text: str, lines_before: int = 0) -> None:
    """All of the text's documents, or none."""
    found = Manifests()
    for node in parse(text, lines_before):
        _collect(found, path, node.value, node.place)
    manifests.documents += found.documents
    manifests.strangers += found.strangers


def _note(path: str, error: UnreadableError) -> Note:
    return Note(path, error.line, 1, invalid("", error.problem, error.fix))


def text_of(path: Path | None) -> str:
    try:
        if path is None:
            data = sys.stdin.buffer.read(LARGEST_FILE + 1)
        else:
            with path.open("rb") as file:
                data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise cannot_read(path or STDIN, error) from error
    if len(data) > LARGEST_FILE:
        raise UnreadableError(1, f"the file is over {LARGEST_FILE // 2**20} MiB", "split it")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(line, "the text is not UTF-8", "save the file as UTF-8") from None
    # Files joined with `cat` keep their byte order marks.
    return text.replace("\n\ufeff", "\n")


def _collect(manifests: Manifests, path: str, value: object, place: Place) -> None:
    if value is None:
        return
    if isinstance(value, list) and any(map(_is_object, value)):
        fix = "put --- between them, or make them the items of a `kind: List`"
        raise UnreadableError(place.line, "kubectl reads no bare list of objects", fix)
    if not isinstance(value, dict) or not _is_object(value):
        manifests.strangers += 1
    elif isinstance(value.get("items"), list):  # kubectl goes by this alone, whatever the kind.
        items = place.of("items")
        # The API server leaves the type out of the items of a typed list.
        kind = str(value.get("kind") or "").removesuffix("List")
        header = {"apiVersion": value.get("apiVersion"), "kind": kind} if kind else {}
        for position, item in enumerate(value["items"]):
            typed = header | item if header and isinstance(item, dict) else item
            _collect(manifests, path, typed, items.of(position))
    else:
        manifests.documents.append(Document(path, value, place))


def _is_object(value: object) -> bool:
    return isinstance(value, dict) and ("apiVersion" in value or "kind" in value)

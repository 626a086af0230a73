"""Which files of a folder are read, and which of the others look as if they mattered."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from analysis.files import relevance
from common.errors import UsageError
from common.text import printable

_SUFFIXES = (".yaml", ".yml", ".json")
# What manifests are commonly rendered from.
_SOURCES = {*_SUFFIXES, ".cue", ".gotmpl", ".j2", ".jinja", ".jsonnet", ".libsonnet", ".tf", ".tpl"}
_LONGEST_LOOK = 2**20


@dataclass
class Walker:
    exclude: Sequence[str] = ()
    """Patterns for a name, or for the end of a path."""
    unread: dict[str, str] = field(default_factory=dict)
    """By path, why something that may bear on access was not read."""

    def files_in(self, top: Path) -> Iterator[Path]:
        for folder, folders, names in os.walk(top, onerror=_refuse):
            folders[:] = [name for name in sorted(folders) if self._enters(Path(folder, name))]
            yield from filter(self._reads, (Path(folder, name) for name in sorted(names)))

    def excludes(self, path: Path) -> bool:
        """A pattern that matches a folder takes all that is in it."""
        places = [f"/{each.as_posix()}" for each in (path, *path.parents)]
        patterns = (f"*/{each.removeprefix('./').strip('/')}" for each in self.exclude)
        return any(fnmatchcase(place, pattern) for pattern in patterns for place in places)

    def _enters(self, folder: Path) -> bool:
        if self.excludes(folder) or folder.name == ".git" or (folder / "pyvenv.cfg").exists():
            return False
        if not (folder.name.startswith(".") or folder.is_symlink()):
            return True
        inside = (Path(at, name) for at, _, names in os.walk(folder) for name in names)
        if any(map(_matters, inside)):
            what = "a link to a folder" if folder.is_symlink() else "a hidden folder"
            self.unread[folder.as_posix()] = f"{what} is read only if you name it"
        return False

    def _reads(self, file: Path) -> bool:
        if self.excludes(file):
            return False
        is_manifest = file.name.lower().endswith(_SUFFIXES)
        if is_manifest and not file.name.startswith("."):
            return True
        if _matters(file):
            self.unread[file.as_posix()] = (
                "a hidden file is read only if you name it"
                if is_manifest
                else "only .yaml, .yml and .json are read, so render it first"
            )
        return False


def cannot_read(path: object, error: OSError) -> UsageError:
    return UsageError(printable(f"cannot read {path}: {error.strerror}; check the path"))


def _refuse(error: OSError) -> None:
    raise cannot_read(error.filename, error)


def _matters(file: Path) -> bool:
    if _SOURCES.isdisjoint(suffix.lower() for suffix in file.suffixes):
        return False
    try:
        with file.open(encoding="utf-8", errors="replace") as text:
            return relevance.names_ours(text.read(_LONGEST_LOOK))
    except OSError:
        return True

"""Objects as files, and the commands that read them, run in this process."""

import gc
import io
import json
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest
import yaml

from cli.main import main
from devtools.sandbox.kubectl import Result


def write(path, *objects):
    texts = (each if isinstance(each, str) else yaml.dump(each, Dumper=_Dumper) for each in objects)
    path.write_text("---\n".join(texts))
    return path


def write_snapshot(path, objects, **fields):
    head = {
        "apiVersion": "snapshot.grantkeeper.dev/v1",
        "cluster": "https://one.example.com",
        "takenAt": "2025-01-01T00:00:00Z",
        "pods": [],
        "tokens": [],
        "hasAwsAuth": False,
    }
    path.write_text(json.dumps(head | fields | {"objects": objects}))
    return path


def run(*args):
    """Like `command.grantkeeper`, without the second that a new process spends on imports."""
    words, out, err = tuple(map(str, args)), io.StringIO(), io.StringIO()
    with (
        patch("sys.argv", ["grantkeeper", *words]),
        redirect_stdout(out),
        redirect_stderr(err),
        _collector_restored(),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    return Result(words, ended.value.code or 0, out.getvalue(), err.getvalue())


@contextmanager
def _collector_restored():
    """A command puts off collections until it exits, and this process lives on."""
    thresholds = gc.get_threshold()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()


def cells(result):
    """The rows of a plain table, without its heading."""
    assert result.ok, result.stderr
    lines = result.stdout.splitlines()[1:]
    return [[cell.strip() for cell in line.split("   ") if cell.strip()] for line in lines]


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True

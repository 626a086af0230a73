"""The `grantkeeper` command, run as a user runs it."""

import os

from devtools.sandbox.kubectl import run
from devtools.sandbox.replica import GRANTKEEPER
from devtools.sandbox.waiting import PATIENCE


def grantkeeper(*args, env=None, stdin="", cwd=None, timeout=PATIENCE):
    """Run it to its end, with `env` added to the tests' isolated environment."""
    return run(GRANTKEEPER, args, {**os.environ, **(env or {})}, stdin, cwd, timeout)


def assert_one_line_error(result, *fragments):
    __tracebackhide__ = True
    assert not result.ok, result.stdout
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for fragment in fragments:
        assert fragment in result.stderr

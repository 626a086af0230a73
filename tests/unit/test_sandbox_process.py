import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from devtools.sandbox import ports
from devtools.sandbox.errors import SandboxError
from devtools.sandbox.process import Process
from tests.support.processes import descendants, survivors
from tests.support.waiting import eventually

WITH_A_CHILD = "sleep 300 & echo started; wait"


@pytest.fixture
def shell(tmp_path):
    with ExitStack() as stack:

        def make(script):
            process = Process("job", tmp_path, ["/bin/sh", "-c", script], os.environ)
            process.is_ready = lambda: "started" in process.log()
            stack.callback(process.kill)
            return process

        yield make


def test_a_process_that_dies_is_restarted_and_its_orphans_end(shell):
    process = shell(WITH_A_CHILD)
    process.start()
    first, orphans = process.pid, descendants(process.pid)
    assert orphans
    os.kill(first, signal.SIGKILL)
    eventually(lambda: process.log().count("started") == 2)
    eventually(lambda: int(process.pid_file.read_text()) == process.pid != first)
    eventually(lambda: not survivors(orphans))


def test_a_process_that_ignores_sigterm_is_killed(shell):
    process = shell(f"trap '' TERM; {WITH_A_CHILD}")
    process.start()
    family = {process.pid, *descendants(process.pid)}
    process.stop(grace=0.05)
    eventually(lambda: not survivors(family))
    assert not process.pid_file.exists()


def test_a_process_that_cannot_start_is_reported_with_its_last_words(shell):
    with pytest.raises(SandboxError, match=r"job exited with code 3 .*no such flag.*job\.log"):
        shell("echo hello; echo no such flag >&2; exit 3").start()


def test_a_program_that_cannot_be_run_is_reported(tmp_path):
    with pytest.raises(SandboxError, match=r"cannot run .*absent"):
        Process("job", tmp_path, [str(tmp_path / "absent")], {}).start()


def test_nothing_outlives_a_parent_that_is_killed(tmp_path):
    script = f"""
import os, pathlib, sys
from devtools.sandbox.process import Process
job = Process("job", pathlib.Path(sys.argv[1]), ["/bin/sh", "-c", {WITH_A_CHILD!r}], os.environ)
job.is_ready = job.log
job.start()
print(flush=True)
input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], **pipes) as parent:
        parent.stdout.readline()
        family = descendants(parent.pid)
        parent.kill()
    assert len(family) == 3
    eventually(lambda: not survivors(family))
    assert not (tmp_path / "job.pid").exists()


def test_a_port_that_is_reserved_or_in_use_is_not_given_out(monkeypatch):
    first, second = ports.Ports(), ports.Ports()
    port = first.reserve()
    monkeypatch.setattr(ports, "_CANDIDATES", range(port, port + 1))
    with pytest.raises(SandboxError, match="no port"):
        second.reserve()
    with socket.create_server((ports.LOOPBACK, port)):
        first.release()
        with pytest.raises(SandboxError, match="no port"):
            second.reserve()
    assert second.reserve() == port
    second.release()

"""What holds for the command as a whole: quick help, completion, and its two names."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.admission_cases import user
from tests.support.files import run, write

SCRIPTS = Path(sys.executable).parent
HEAVY = {"boto3", "cryptography", "flask", "gunicorn", "jsonschema_rs", "kubernetes", "webhook"}


def script(name, *args, **env):
    done = subprocess.run(
        [SCRIPTS / name, *args], env=os.environ | env, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    return done


def imported_by(*args):
    report = script("grantkeeper", *args, PYTHONPROFILEIMPORTTIME="1").stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}


@pytest.mark.parametrize("command", [(), ("check",)])
def test_help_loads_none_of_the_servers_libraries(command):
    modules = imported_by(*command, "--help")
    assert "typer" in modules
    assert not modules & HEAVY


def test_check_loads_no_client_or_server(tmp_path):
    (tmp_path / "empty.yaml").touch()
    assert imported_by("check", tmp_path) & HEAVY == {"jsonschema_rs", "webhook"}


@pytest.mark.parametrize(
    ("program", "typed", "offered"),
    [
        ("grantkeeper", "who-", ["who-can"]),
        ("grantkeeper", "who-can del", ["delete", "deletecollection"]),
        ("grantkeeper", "check -o s", ["sarif"]),
        ("kubectl-grantkeeper", "access --no-", ["--no-headers"]),
    ],
)
def test_the_shell_completes_commands_flags_and_values(program, typed, offered):
    request = {
        f"_{program.upper().replace('-', '_')}_COMPLETE": "complete_bash",
        "COMP_WORDS": f"{program} {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert script(program, **request).stdout.split() == offered


@pytest.mark.parametrize("args", [(), ("get",), ("get", "pods", "--iam-policy", "X")])
def test_who_can_takes_one_question(args):
    result = run("who-can", *args)
    assert result.code == 2
    assert "VERB RESOURCE" in result.stderr


def test_a_name_that_the_terminal_cannot_show_is_spelled_out(tmp_path):
    path = write(tmp_path / "f.yaml", user(username="李", roles=[{"name": "view"}]))
    assert (
        "User \\u674e"
        in script("grantkeeper", "access", "-f", path, PYTHONIOENCODING="ascii").stdout
    )


def test_packages_of_the_same_names_on_pythonpath_are_not_taken_for_ours(tmp_path, monkeypatch):
    for name in ("analysis", "cli", "common", "manifests", "webhook"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('not ours')")
    monkeypatch.chdir(tmp_path)
    path = write(tmp_path / "f.yaml", user(roles=[{"name": "view"}]))
    assert script("grantkeeper", "--version", PYTHONPATH=".").stdout.startswith("grantkeeper ")
    assert "0 errors" in script("kubectl-grantkeeper", "check", path, PYTHONPATH=".").stdout

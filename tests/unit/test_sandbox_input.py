import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from common.errors import UsageError
from devtools.sandbox import binaries, crds, directory, environment
from devtools.sandbox.errors import SandboxError
from devtools.sandbox.replica import GRANTKEEPER
from devtools.sandbox.sandbox import Options, Sandbox
from devtools.sandbox.waiting import PATIENCE
from tests.support.command import assert_one_line_error, grantkeeper
from tests.support.processes import descendants, survivors
from tests.support.waiting import eventually

CRD = "{kind: CustomResourceDefinition, metadata: {name: zusers.zelda.io}, x: [=, 2030-01-01]}"


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """An empty cache, and the list of what is downloaded into it."""
    asked = []

    def install(_channel, packages, prefix, _scratch):
        asked.append(packages)
        (prefix / "bin").mkdir(parents=True)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(binaries, "_install", install)
    return asked


def test_many_at_once_download_once(downloads):
    with ThreadPoolExecutor(8) as pool:
        paths = set(pool.map(lambda _: binaries.helm(), range(8)))
    assert len(paths) == len(downloads) == 1


def test_an_interrupted_download_is_thrown_away(downloads):
    torn = binaries.helm()
    torn.write_text("half a program")
    (torn.parent.parent / ".complete").unlink()
    assert not binaries.helm().exists()
    assert len(downloads) == 2


@pytest.fixture
def mirror(tmp_path, free_port, monkeypatch):
    """An empty cache, and the loopback address that it is to be filled from."""
    host, port = "127.0.0.1", free_port()
    monkeypatch.delenv("GRANTKEEPER_BINARIES", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GRANTKEEPER_CONDA_CHANNEL", f"http://{host}:{port}/channel")
    return host, port


def test_a_failed_download_gives_one_line(tmp_path, mirror):
    result = grantkeeper("sandbox", "--dir", tmp_path / "sandbox")
    assert_one_line_error(result, "cannot download", str(mirror[1]), "--binaries")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_download_ends_quietly_with_the_sandbox(tmp_path, mirror, how):
    command = [*GRANTKEEPER, "sandbox", "--dir", tmp_path / "sandbox"]
    with (
        socket.create_server(mirror) as silent,
        subprocess.Popen(command, stderr=subprocess.PIPE) as sandbox,
    ):
        silent.settimeout(PATIENCE)
        with silent.accept()[0]:
            (download,) = descendants(sandbox.pid)
            sandbox.send_signal(how)
            eventually(lambda: not survivors([download]))
            assert sandbox.stderr.read() == b""


def test_a_folder_without_the_programs_gives_one_line(tmp_path):
    arguments = ("sandbox", "--dir", tmp_path / "sandbox", "--binaries", tmp_path)
    result = grantkeeper(*arguments, env={"GRANTKEEPER_KUBERNETES": ""})
    assert_one_line_error(result, "lacks etcd, kube-apiserver")


@pytest.mark.parametrize("module", ["moto", "rattler"])
def test_a_missing_extra_is_named(module, downloads, tmp_path, monkeypatch):
    monkeypatch.delenv("GRANTKEEPER_BINARIES", raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    with (
        pytest.raises(SandboxError, match=rf"{module}: .*grantkeeper\[sandbox\]"),
        Sandbox(tmp_path / "sandbox", Options()),
    ):
        pass


def test_a_named_crd_replaces_the_shipped_one(tmp_path):
    (tmp_path / "mine.yaml").write_text(f"kind: ConfigMap\n---\n{CRD}\n---\n")
    chosen = crds.choose([tmp_path])
    assert chosen["zusers.zelda.io"]["x"] == ["=", "2030-01-01"]
    assert chosen.keys() == crds.choose().keys()


def test_crds_are_left_out_by_group_or_name():
    shipped = crds.choose().keys()
    assert shipped - crds.choose(without=["zusers.zelda.io"]).keys() == {"zusers.zelda.io"}
    assert len(shipped - crds.choose(without=["zelda.io"]).keys()) == 2


@pytest.mark.parametrize("content", [None, b"", b"a: [", b"\xff\xfe", b"items: 3", b"- 1"])
def test_a_file_without_crds_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "crds.yaml").write_bytes(content)
    with pytest.raises(UsageError, match=r"crds\.yaml"):
        crds.choose([tmp_path / "crds.yaml"])


def test_a_directory_serves_one_sandbox_at_a_time(tmp_path):
    with directory.claim(tmp_path):
        (tmp_path / "env").touch()
        with pytest.raises(SandboxError, match="already running"), directory.claim(tmp_path):
            pass
        assert (tmp_path / "env").exists()


@pytest.mark.parametrize("name", ["env", "sandbox-state", "webhook.log", "etcd.pid"])
def test_a_file_of_the_users_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(SandboxError, match="not a sandbox's"), directory.claim(tmp_path):
        pass
    assert (tmp_path / name).read_text() == "mine"


def test_the_env_file_survives_awkward_paths(tmp_path):
    awkward = tmp_path / "it's $HOME `id`"
    script = environment.shell_script({"KUBECONFIG": str(awkward)}, awkward)
    printed = subprocess.check_output(
        ["/bin/sh", "-c", f'{script}echo "$KUBECONFIG"; echo "$PATH$AWS_PROFILE"'],
        env={"PATH": "/bin", "AWS_PROFILE": "production"},
        text=True,
    )
    assert printed.splitlines() == [str(awkward), f"{awkward}:/bin"]


def test_the_users_accounts_are_not_inherited(monkeypatch):
    foreign = {"AWS_PROFILE", "KUBERNETES_SERVICE_HOST", "GRANTKEEPER_CONTEXT", "https_proxy"}
    for name in foreign:
        monkeypatch.setenv(name, "production")
    assert not foreign & environment.inherited().keys()

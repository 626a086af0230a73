"""Real kubectl, called from Python."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import orjson

from common.kube.objects import Obj
from devtools.sandbox.errors import SandboxError, one_line
from devtools.sandbox.waiting import PATIENCE

Manifest = Obj | str | Path
"""An object, YAML text, or a file of it."""


@dataclass(frozen=True)
class Result:
    """What a command printed, and how it ended."""

    args: tuple[str, ...]
    code: int
    stdout: str
    stderr: str

    @property
    def ok(self) -> bool:
        return self.code == 0

    @property
    def warnings(self) -> list[str]:
        lines = self.stderr.splitlines()
        return [line.removeprefix("Warning: ") for line in lines if line.startswith("Warning: ")]

    def json(self) -> Any:
        return orjson.loads(self.stdout)


def run(
    program: Sequence[str],
    args: Sequence[object],
    env: Mapping[str, str],
    stdin: str = "",
    cwd: Path | None = None,
    timeout: float = PATIENCE,
) -> Result:
    """Run a program to its end. Only `args` are kept for messages: `program` may hold a token."""
    words = tuple(map(str, args))
    try:
        done = subprocess.run(
            [*program, *words],
            input=stdin,
            env=env,
            cwd=cwd,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise SandboxError(f"`{' '.join(words)}` did not end in {timeout:.0f} s") from None
    return Result(words, done.returncode, done.stdout, done.stderr)


class KubectlError(SandboxError):
    def __init__(self, result: Result) -> None:
        super().__init__(f"kubectl {' '.join(result.args)} failed: {one_line(result.stderr)}")
        self.result = result


@dataclass(frozen=True)
class Kubectl:
    """kubectl with a kubeconfig, and perhaps a default namespace and an identity."""

    program: Path
    env: Mapping[str, str]
    namespace: str | None = None
    flags: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Kubectl(namespace={self.namespace!r})"

    def __call__(self, *args: str | Path, stdin: str = "", check: bool = True) -> Result:
        scope = [f"--namespace={self.namespace}"] if self.namespace else []
        result = run([str(self.program), *scope, *self.flags], args, self.env, stdin)
        if check and not result.ok:
            raise KubectlError(result)
        return result

    def within(self, namespace: str | None) -> Self:
        return replace(self, namespace=namespace)

    def as_user(self, user: str, *groups: str) -> Self:
        return replace(self, flags=(f"--as={user}", *(f"--as-group={name}" for name in groups)))

    def with_kubeconfig(self, path: Path) -> Self:
        return replace(self, env={**self.env, "KUBECONFIG": str(path)}, flags=())

    def apply(
        self, *manifests: Manifest, flags: tuple[str, ...] = (), check: bool = True
    ) -> Result:
        return self("apply", "-f", "-", *flags, stdin=as_yaml(*manifests), check=check)

    def create(
        self, *manifests: Manifest, flags: tuple[str, ...] = (), check: bool = True
    ) -> Result:
        return self("create", "-f", "-", *flags, stdin=as_yaml(*manifests), check=check)

    def get(self, *args: str) -> Obj:
        found: Obj = self("get", *args, "-o", "json").json()
        return found

    def find(self, kind: str, name: str, *args: str) -> Obj | None:
        """The object, or None if there is none of that name."""
        result = self("get", kind, name, *args, "--ignore-not-found", "-o", "json")
        return result.json() if result.stdout else None

    def items(self, kind: str, *args: str) -> list[Obj]:
        return list(self.get(kind, *args)["items"])

    def patch(
        self, kind: str, name: str, patch: Obj | list[Obj], *flags: str, check: bool = True
    ) -> Result:
        """A merge patch for an object, a JSON Patch for a list."""
        style = "json" if isinstance(patch, list) else "merge"
        body = orjson.dumps(patch).decode()
        return self("patch", kind, name, f"--type={style}", "-p", body, *flags, check=check)


def as_yaml(*manifests: Manifest) -> str:
    # The leading marker keeps kubectl from taking the stream for JSON.
    return "".join(f"---\n{_text(manifest)}\n" for manifest in manifests)


def _text(manifest: Manifest) -> str:
    if isinstance(manifest, Path):
        return manifest.read_text()
    return manifest if isinstance(manifest, str) else orjson.dumps(manifest).decode()

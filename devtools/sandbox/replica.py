"""A Deployment's container, run as a local process in place of a Pod."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from common.kube.objects import Obj
from devtools.sandbox.ports import LOOPBACK, Ports
from devtools.sandbox.process import Process
from devtools.sandbox.waiting import answers

GRANTKEEPER = (sys.executable, "-P", "-m", "grantkeeper")
"""The `grantkeeper` command of this very installation."""


@dataclass(frozen=True)
class Template:
    """What every replica of a Deployment has in common."""

    deployment: Obj
    args: Sequence[str]
    env: Mapping[str, str]

    def command(self) -> list[str]:
        _program, *args = self._container.get("command") or ["grantkeeper"]
        return [*GRANTKEEPER, *args, *self._container.get("args", ()), *self.args]

    def environment(self, pod_name: str) -> dict[str, str]:
        fields = {
            "metadata.name": pod_name,
            "metadata.namespace": self.deployment["metadata"]["namespace"],
        }
        declared = {}
        for variable in self._container.get("env", ()):
            field = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
            declared[variable["name"]] = fields[field] if field else variable.get("value", "")
        return {**declared, **self.env}

    @property
    def _container(self) -> Obj:
        container: Obj = self.deployment["spec"]["template"]["spec"]["containers"][0]
        return container


class Replica(Process):
    """One webhook or controller. Only a webhook listens on `port`."""

    def __init__(
        self, name: str, directory: Path, template: Template, ports: Ports, port: int | None = None
    ) -> None:
        self.port = port or ports.reserve()
        self.metrics_port = ports.reserve()
        self.metrics_url = f"http://{LOOPBACK}:{self.metrics_port}"
        self._command = template.command()
        self._env = {
            **template.environment(f"grantkeeper-{name}"),
            "GRANTKEEPER_BIND_ADDRESS": LOOPBACK,
            "GRANTKEEPER_PORT": str(self.port),
            "GRANTKEEPER_METRICS_PORT": str(self.metrics_port),
        }
        is_ready = partial(answers, f"{self.metrics_url}/readyz")
        super().__init__(name, directory, self._command, self._env, is_ready)

    def restart(self, *args: str, env: Mapping[str, str] | None = None, wait: bool = True) -> None:
        """Start afresh with these further flags and variables; with none, as at first."""
        self.stop()
        self.command, self.env = [*self._command, *args], {**self._env, **(env or {})}
        self.start(wait=wait)

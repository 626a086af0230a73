"""Rendering the chart with helm."""

import json
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from common import install
from common.errors import GrantkeeperError

_SOURCE = re.compile(r"^---\n# Source: grantkeeper/templates/(.+)\n", re.MULTILINE)


@dataclass(frozen=True)
class Rendered:
    """One object of the chart. Its text keeps the template's comments."""

    template: str
    text: str
    body: dict[str, Any]

    @property
    def identity(self) -> tuple[str, str]:
        return self.body["kind"], self.body["metadata"]["name"]


def render(helm: Path, chart: Path, *values: Mapping[str, Any]) -> list[Rendered]:
    """The chart's objects under `values`, of which later ones win."""
    overrides = [f"--set-json={json.dumps(layer)}" for layer in values if layer]
    result = subprocess.run(
        [helm, "template", "grantkeeper", chart, f"--namespace={install.NAMESPACE}", *overrides],
        capture_output=True,
        encoding="utf-8",
    )
    if result.returncode:
        raise GrantkeeperError(f"the chart does not render: {' '.join(result.stderr.split())}")
    _, *pieces = _SOURCE.split(result.stdout)
    return [
        Rendered(template, text.strip() + "\n", body)
        for template, text in zip(pieces[::2], pieces[1::2], strict=True)
        if (body := yaml.load(text, Loader=yaml.CSafeLoader))
    ]

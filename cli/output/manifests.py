"""Objects as YAML for a person to read and commit."""

import sys
from collections.abc import Iterable
from typing import Any

import yaml

from analysis.files import scalars
from common.kube.objects import Obj


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """kubectl takes more words for numbers and booleans than PyYAML does, such as `y` and `1e3`."""
    is_plain = isinstance(scalars.resolve(text), str)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if is_plain else '"')


_Dumper.add_representer(str, _represent_text)


def write(objects: Iterable[Obj]) -> None:
    """Maps and lists that hold only plain values go on one line."""
    for obj in objects:
        options: dict[str, Any] = {"sort_keys": False, "default_flow_style": None, "width": 100}
        sys.stdout.write(yaml.dump(obj, Dumper=_Dumper, explicit_start=True, **options))

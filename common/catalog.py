"""The only list of kinds. Every other list is derived from it.

A line names a module that has the same path under each layer's `families`:

    common/families/people/zuser.py       DEFINITIONS  the model, and what an object grants
    webhook/families/people/zuser.py      RULES        defaults, checks and the guard
    controller/families/people/zuser.py   RECONCILERS
    analysis/families/people/zuser.py     CHECKS       for `doctor`, if it has any of its own
                                          STEPS, OFFERS  how one comes by its grants indirectly
                                          REQUESTS, CAVEATS  for `audit`, and for what paths miss

Modules are loaded when they are first asked for, so that no layer imports another's.
"""

from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from common.kube import kinds
from common.kube.kinds import Kind

if TYPE_CHECKING:
    from common.definition import Definition

MODULES = (
    "people.zuser",
    "people.zgroup",
    "people.access_guardrail",
    "people.access_policy",
    "people.access_request",
    "people.access_decision",
    "aws.irsa",
    "aws.irsasetup",
    "aws.iamguardrail",
    "aws.pod",
    "kube_bind.cluster_binding",
    "kube_bind.service_export",
    "kube_bind.service_namespace",
    "cluster_api.resource_set_binding",
    "cluster_api.aws_cluster",
    "cluster_api.aws_identity",
)


def collect(layer: str, name: str) -> tuple[Any, ...]:
    """The items of the tuple `name`, from each listed module that the layer has."""
    paths = (f"{layer}.families.{module}" for module in MODULES)
    found = (path for path in paths if find_spec(path.rpartition(".")[0]) and find_spec(path))
    modules = map(import_module, found)
    if layer == "analysis":  # Each of its parts is optional.
        return tuple(item for module in modules for item in getattr(module, name, ()))
    return tuple(item for module in modules for item in getattr(module, name))


@cache
def definitions() -> "tuple[Definition, ...]":
    """Of every kind that we ship a CRD for."""
    return collect("common", "DEFINITIONS")


@cache
def definition_of(kind: Kind) -> "Definition | None":
    return next((each for each in definitions() if each.kind == kind), None)


def custom_kinds() -> list[Kind]:
    return [each.kind for each in definitions()]


@lru_cache(maxsize=64)
def kind_named(name: str) -> Kind | None:
    """One of the catalog's, as an owner annotation or a chain of access names it."""
    return next((kind for kind in custom_kinds() if kind.name == name), None)


def find_kind(api_version: str, name: str) -> Kind | None:
    """The kind that an `apiVersion` and a `kind` name, at any version."""
    return _kinds_by_group_and_name().get((api_version.rpartition("/")[0], name))


@cache
def _kinds_by_group_and_name() -> dict[tuple[str, str], Kind]:
    return {(kind.group, kind.name): kind for kind in (*kinds.BUILT_IN, *custom_kinds())}

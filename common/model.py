"""How models are declared, and how raw objects are read into them."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails
from typing_extensions import TypeVar

from common.findings import Finding, InvalidObjectError, invalid
from common.kube.objects import Obj
from common.text import printable

STORED_DEFAULT = "x-grantkeeper-default"
"""In `json_schema_extra`: a default for the CRD. A model's own defaults are never stored."""


class Model(BaseModel):
    """A read-only reading of part of an object. Writes go to the raw object, never through here.

    A field's docstring becomes its description in the CRD, and `json_schema_extra` carries
    `format` and the `x-kubernetes-*` keys.
    """

    model_config = ConfigDict(
        alias_generator=to_camel,
        frozen=True,
        strict=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )


M = TypeVar("M", bound=Model, default=Any)


def parse_spec(model: type[M], obj: Obj) -> M:
    """The object's spec, with an absent one read as empty. Raises InvalidObjectError."""
    spec = obj.get("spec")
    return _parse(model, {} if spec is None else spec, "spec")


def parse_whole(model: type[M], obj: Obj) -> M:
    """For a kind that has no spec. Raises InvalidObjectError."""
    return _parse(model, obj, "")


def readable_spec(model: type[M], obj: Obj | None) -> M | None:
    """None also for a spec that cannot be read, which has granted nothing."""
    with suppress(InvalidObjectError):
        return None if obj is None else parse_spec(model, obj)
    return None


def unknown_fields(model: type[Model], obj: Obj) -> list[str]:
    """The paths in the object's spec that the model does not have."""
    try:
        model.model_validate(obj.get("spec") or {}, extra="forbid")
    except ValidationError as error:
        return [
            _field("spec", each) for each in error.errors() if each["type"] == "extra_forbidden"
        ]
    return []


def _parse(model: type[M], value: object, path: str) -> M:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        details = error.errors(include_url=False)
        raise InvalidObjectError(_finding(path, each) for each in details) from None


def _field(path: str, error: ErrorDetails) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    return printable(path + "".join(steps)).removeprefix(".")


def _finding(path: str, error: ErrorDetails) -> Finding:
    field = _field(path, error)
    if error["type"] == "missing":
        return invalid(field, "is required", "add it")
    problem = "input should be a map" if error["type"] == "model_type" else error["msg"]
    return invalid(field, problem[0].lower() + problem[1:], "correct the value")

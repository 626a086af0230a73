"""Marking each field of a spec by whether it bears on who holds what."""

from collections.abc import Iterator
from enum import Enum
from typing import Annotated, Any, TypeVar, get_args

from pydantic.alias_generators import to_camel

from common.kube.meta import LabelSelector
from common.model import Model

T = TypeVar("T")


class Effect(Enum):
    GRANTING = "granting"
    NEUTRAL = "neutral"


Granting = Annotated[T, Effect.GRANTING]
"""Some change to this field has grantkeeper hand out more, so the kind's guard must judge it."""

Neutral = Annotated[T, Effect.NEUTRAL]
"""No change to this field, or to anything inside it, has grantkeeper hand out more."""


def effects(model: type[Model], path: str = "spec") -> Iterator[tuple[str, Effect | None]]:
    """Each field's dotted path and mark. A granting model counts by its own fields."""
    for name, field in model.model_fields.items():
        at = f"{path}.{field.alias or to_camel(name)}"
        effect = next((each for each in field.metadata if isinstance(each, Effect)), None)
        inner = _model_in(field.annotation) if effect is Effect.GRANTING else None
        # A selector's parts mean something only together.
        if inner is None or inner is LabelSelector:
            yield at, effect
        else:
            yield from effects(inner, at)


def _model_in(annotation: Any) -> type[Model] | None:
    """The model in a type such as `list[Role] | None`."""
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)

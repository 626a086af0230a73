"""The parts that Kubernetes APIs have in common."""

from typing import Annotated, Literal

from pydantic import Field

from common.model import STORED_DEFAULT, Model

Name = Annotated[str, Field(min_length=1, max_length=253)]
Timestamp = Annotated[str, Field(max_length=64, json_schema_extra={"format": "date-time"})]
_LabelKey = Annotated[str, Field(max_length=317)]
_LabelValue = Annotated[str, Field(max_length=63)]


class Requirement(Model):
    """A test on one label."""

    key: _LabelKey
    """The label."""
    operator: str = Field(max_length=32)
    """In, NotIn, Exists or DoesNotExist."""
    values: list[_LabelValue] = Field([], max_length=256)
    """The values for In and NotIn."""


class LabelSelector(Model):
    """Selects the objects whose labels pass every test."""

    match_labels: dict[str, _LabelValue] = Field({}, max_length=32)
    """Labels that must have exactly these values."""
    match_expressions: list[Requirement] = Field([], max_length=32)
    """Further tests."""


class Condition(Model):
    """One aspect of an object's state."""

    type: str = Field(max_length=316)
    """The aspect, such as Ready."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str = Field(max_length=1024)
    """Why, as one word for programs."""
    message: str = Field(max_length=32768)
    """Why, for people."""
    last_transition_time: Timestamp
    """When the status last changed."""
    observed_generation: int | None = None
    """The generation that this describes."""


class Status(Model):
    """What the controller last saw, in the form that kstatus reads."""

    observed_generation: int = Field(-1, json_schema_extra={STORED_DEFAULT: -1})
    """The generation that the controller last handled; -1 before the first."""
    conditions: list[Condition] = Field(
        [],
        max_length=32,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    """Ready, and Reconciling or Stalled while they hold."""

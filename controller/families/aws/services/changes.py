"""One call that changes a role, and its place among the others."""

from dataclasses import dataclass
from enum import IntEnum

from common.kube.objects import Obj


class Stage(IntEnum):
    """Changes are made in this order, and a stage waits until those before it have succeeded.

    One update may drop a wide policy and the limit that capped it, and be admitted for its
    harmless result. No step on the way, and no failure, may leave the policy without the limit.
    """

    REVOKE = 1
    """Adds nothing, so it is made even while nothing may be granted."""
    EDIT = 2
    """Replaces a policy's text, which is safe under the limits that the role has now."""
    LIMIT = 3
    """Moves a limit either way: the boundary, a Deny or a tag."""
    GRANT = 4


@dataclass(frozen=True)
class Change:
    stage: Stage
    operation: str
    parameters: Obj
    summary: str
    """For the Event."""

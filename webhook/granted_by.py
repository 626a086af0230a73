"""Recording on a resource who last widened it, in an annotation that nobody else can write."""

from collections.abc import Iterator

from common.findings import Finding, invalid
from common.kube.objects import Obj, annotations_of
from common.ownership import GRANTED_BY_ANNOTATION
from webhook.rule import Request


def stamped(request: Request, *, widens: bool) -> Obj:
    """Whatever the request itself says is replaced, so that a backup can be applied as it is."""
    obj, wanted = request.obj, _truth(request, widens=widens)
    if _granter_of(obj) == wanted:
        return obj
    annotations = {k: v for k, v in annotations_of(obj).items() if k != GRANTED_BY_ANNOTATION}
    annotations |= {} if wanted is None else {GRANTED_BY_ANNOTATION: wanted}
    return {**obj, "metadata": {**(obj.get("metadata") or {}), "annotations": annotations}}


def check_stamp(request: Request, *, widens: bool) -> Iterator[Finding]:
    """For when the mutating hook is away, or another one came after it."""
    written = _granter_of(request.obj)
    # With no mutating hook, a write that claims nobody still goes through.
    is_silent = widens and written is None
    if written != _truth(request, widens=widens) and not is_silent:
        yield invalid(
            f"metadata.annotations[{GRANTED_BY_ANNOTATION}]",
            "only grantkeeper may write this",
            "leave it out, and see that grantkeeper's mutating hook is installed",
        )


def _truth(request: Request, *, widens: bool) -> str | None:
    if widens and request.requester:
        return request.requester.username
    return _granter_of(request.old or {})


def _granter_of(obj: Obj) -> str | None:
    return annotations_of(obj).get(GRANTED_BY_ANNOTATION)

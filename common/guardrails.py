"""What the two kinds of guardrail share: which of them select a namespace, and a breach."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from common import selectors
from common.fields import Granting
from common.findings import InvalidObjectError
from common.kube import kinds
from common.kube.kinds import Kind
from common.kube.memo import remembered
from common.kube.meta import LabelSelector
from common.kube.objects import Obj, is_terminating, labels_of, name_of
from common.kube.view import View
from common.model import Model, parse_spec
from common.text import enumerate_some, quote

NAMESPACE_PLACEHOLDER = "{namespace}"


class GuardrailSpec(Model):
    """Where a guardrail applies, and how."""

    namespace_selector: Granting[LabelSelector]
    """The namespaces whose resources this applies to. Select by kubernetes.io/metadata.name."""
    enforce: Granting[bool] = False
    """True holds every requester to this, and the controller too. False delegates."""
    revoke: Granting[bool] = False
    """With enforce: true takes from stored resources what they hold beyond this."""


G = TypeVar("G", bound=GuardrailSpec)


class Breach(NamedTuple):
    """One way in which an object goes beyond a guardrail."""

    field: str
    problem: str
    """Follows the guardrail's name."""
    fix: str


def keep_to(allowed: Iterable[str]) -> str:
    listed = enumerate_some([quote(each) for each in allowed])
    return f"keep to {listed}" if listed else "remove it"


def read(model: type[G], objects: Iterable[Obj]) -> dict[str, G]:
    """By name, in order. One that is being deleted counts only if it is enforced."""
    specs = {}
    for obj in sorted(objects, key=name_of):
        with suppress(InvalidObjectError):  # The CRD's schema keeps these out of a cluster.
            spec = parse_spec(model, obj)
            if spec.enforce or not is_terminating(obj):
                specs[name_of(obj)] = spec
    return specs


def selecting(view: View, kind: Kind, model: type[G], namespace: str) -> dict[str, G]:
    """By name."""
    if not view.has_any(kind):
        return {}
    labels = labels_of(view.get(kinds.NAMESPACE, "", namespace) or {})
    found = _by_selector(view, kind, model).matching(labels | {selectors.NAME_LABEL: namespace})
    return {name: spec for name, spec in sorted(found) if isinstance(spec, model)}


@remembered
def _by_selector(
    view: View, kind: Kind, model: type[GuardrailSpec]
) -> selectors.SelectorIndex[tuple[str, GuardrailSpec]]:
    specs = read(model, view.objects(kind))
    return selectors.SelectorIndex(
        (each.namespace_selector, (name, each)) for name, each in specs.items()
    )

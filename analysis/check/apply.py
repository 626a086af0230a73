"""What `kubectl apply` makes of a file and the object that is already stored."""

from contextlib import suppress

import orjson

from common.kube.objects import Obj, annotations_of

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def applied(stored: Obj, wanted: Obj) -> Obj:
    """A field that the file leaves out goes only if the previous file had it."""
    return _merge(stored, _previous_file(stored), wanted)


def remembering(stored: Obj, wanted: Obj) -> Obj:
    """`stored` with kubectl's record that `wanted` was applied."""
    annotations = annotations_of(stored) | {_LAST_APPLIED: orjson.dumps(wanted).decode()}
    return stored | {"metadata": stored["metadata"] | {"annotations": annotations}}


def _previous_file(stored: Obj) -> Obj:
    with suppress(orjson.JSONDecodeError):
        previous = orjson.loads(annotations_of(stored).get(_LAST_APPLIED, ""))
        if isinstance(previous, dict):
            return previous
    # Helm and Flux keep no such record. Their file is taken to be the whole spec.
    return {key: value for key, value in stored.items() if key not in ("metadata", "status")}


def _merge(stored: Obj, previous: object, wanted: Obj) -> Obj:
    before = previous if isinstance(previous, dict) else {}
    merged = {key: value for key, value in stored.items() if key not in before}
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(stored.get(key), dict):
            value = _merge(stored[key], before.get(key), value)
        merged[key] = value
    return merged

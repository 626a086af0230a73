"""What an installed CRD says: the version to use, and the fields that it keeps."""

from typing import Any

from common import catalog
from common.kube.objects import Obj, condition_of, dig, name_of

_PRESERVE = "x-kubernetes-preserve-unknown-fields"


def served_version(crd: Obj) -> Obj | None:
    """The stored version, which needs no conversion, or else the last one that is served."""
    if dig(condition_of(crd, "Established"), "status") != "True":
        return None
    served = [version for version in crd["spec"]["versions"] if version["served"]]
    return max(reversed(served), key=lambda version: version["storage"], default=None)


def summarise(crd: Obj) -> Obj:
    """The little that is worth caching of a CRD, which can run to megabytes."""
    metadata = {
        field: crd["metadata"].get(field)
        for field in ("name", "uid", "resourceVersion", "deletionTimestamp")
    }
    is_known = any(kind.resource == name_of(crd) for kind in catalog.custom_kinds())
    version = served_version(crd) if is_known else None
    if version is None:
        return {"metadata": metadata}
    schema = _outline(dig(version, "schema", "openAPIV3Schema") or {_PRESERVE: True})
    return {"metadata": metadata, "version": version["name"], "schema": schema}


def prune(schema: Obj | None, value: Any) -> Any:
    """`value` as the API server would store it under `schema`."""
    if schema is None:
        return value
    if isinstance(value, list):
        return [prune(schema.get("items"), item) for item in value]
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    others = schema.get("additionalProperties")
    return {
        key: prune(properties.get(key, others), item)
        for key, item in value.items()
        if key in properties or others is not None or schema.get(_PRESERVE)
    }


def keeps(schema: Obj | None, *path: str) -> bool:
    """Whether a field written at `path` would be stored."""
    probe: Any = True
    for step in reversed(path):
        probe = {step: probe}
    return dig(prune(schema, probe), *path) is not None


def _outline(schema: Obj) -> Obj:
    outline: Obj = {_PRESERVE: True} if schema.get(_PRESERVE) else {}
    if "properties" in schema:
        outline["properties"] = {key: _outline(each) for key, each in schema["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            outline[key] = _outline(schema[key])
    return outline

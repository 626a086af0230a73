"""Pydantic's JSON Schema, rewritten as Kubernetes wants it and as editors want it."""

from typing import Any

from common.model import STORED_DEFAULT, Model

Schema = dict[str, Any]

PRESERVE = "x-kubernetes-preserve-unknown-fields"
_KEPT = frozenset(
    {"description", "type", "format", "enum", "pattern", "required", "nullable"}
    | {"minimum", "maximum", "minLength", "maxLength"}
    | {"minItems", "maxItems", "minProperties", "maxProperties"}
)


def structural(model: type[Model], *, partial: bool = False) -> Schema:
    """The model as a CRD's schema. A `partial` one keeps the fields that it does not name."""
    schema = model.model_json_schema()
    return _convert(schema, schema.get("$defs", {}), partial)


def _convert(node: Schema, definitions: Schema, partial: bool) -> Schema:
    node = _flatten(node, definitions)
    schema = {key: node[key] for key in node if key in _KEPT or key.startswith("x-kubernetes-")}
    if "description" in schema:
        schema["description"] = " ".join(schema["description"].split())
    schema |= _respelled(node)
    if "items" in node:
        schema["items"] = _convert(node["items"], definitions, partial)
    if properties := node.get("properties"):
        schema["properties"] = {
            name: _convert(each, definitions, partial) for name, each in properties.items()
        }
    others = node.get("additionalProperties")
    if isinstance(others, dict) and others:
        schema["additionalProperties"] = _convert(others, definitions, partial)
    elif others or "type" not in schema or (partial and schema["type"] == "object"):
        schema[PRESERVE] = True
    return schema


def _flatten(node: Schema, definitions: Schema) -> Schema:
    """Inline a reference, and read `X | None` as X. What a field says beats what its type says."""
    own = {key: value for key, value in node.items() if key not in ("$ref", "anyOf")}
    if "$ref" in node:
        return _flatten(definitions[node["$ref"].rpartition("/")[2]], definitions) | own
    choices = [each for each in node.get("anyOf", ()) if each.get("type") != "null"]
    # A structural schema cannot express a wider union, so that one is left untyped.
    return _flatten(choices[0], definitions) | own if len(choices) == 1 else own


def _respelled(node: Schema) -> Schema:
    """The keywords that OpenAPI 3.0 spells differently."""
    schema: Schema = {}
    if "const" in node:
        schema["enum"] = [node["const"]]
    if STORED_DEFAULT in node:
        schema["default"] = node[STORED_DEFAULT]
    if "exclusiveMinimum" in node:
        schema |= {"minimum": node["exclusiveMinimum"], "exclusiveMinimum": True}
    if "exclusiveMaximum" in node:
        schema |= {"maximum": node["exclusiveMaximum"], "exclusiveMaximum": True}
    return schema


def for_editors(schema: Schema) -> Schema:
    """A CRD's schema as plain JSON Schema, in which a misspelt field is an error."""
    plain = {key: value for key, value in schema.items() if not key.startswith("x-kubernetes-")}
    if plain.pop("nullable", False):
        plain["type"] = [plain["type"], "null"]
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if exclusive in plain:
            plain[exclusive] = plain.pop(bound)
    for key in ("items", "additionalProperties"):
        if key in schema:
            plain[key] = for_editors(schema[key])
    if "properties" in schema:
        plain["properties"] = {key: for_editors(each) for key, each in schema["properties"].items()}
        plain["additionalProperties"] = schema.get(PRESERVE, False)
    return plain

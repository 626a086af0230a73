"""Admission for APIServiceExport, and for the two kinds of schema that it resolves through."""

from collections.abc import Iterator

from common.families.kube_bind.exports import EXPORTS_BY_SCHEMA, READS, Resolution, resolve_export
from common.families.kube_bind.grants import is_usable
from common.families.kube_bind.models import (
    BOUND_SCHEMA,
    ExportSpec,
    SchemaSpec,
)
from common.families.kube_bind.service_export import EXPORT, SCHEMAS
from common.families.kube_bind.validity import check_schema
from common.findings import Finding, warning
from common.rbac.subjects import RBAC_KINDS
from common.text import count, enumerate_some, quote
from webhook.families.kube_bind.guard import guard_export, guard_schema
from webhook.rule import Context, Request, Rule
from webhook.warnings import warn_about_duplicates, warn_if_missing


def _validate_export(request: Request[ExportSpec], context: Context) -> Iterator[Finding]:
    spec = request.spec
    for resolution in resolve_export(spec, request.namespace, context.view):
        yield from resolution.faults or _warn_about_entry(resolution, context)
    yield from warn_about_duplicates("spec.resources", spec.resources)
    if not spec.resources:
        yield warning("spec.resources", "nothing is exported", "list resources, under v1alpha2")
    if spec.permission_claims:
        yield warning(
            "spec.permissionClaims",
            "grantkeeper does not grant these",
            "bind them with a Role of your own, or remove them",
        )


def _warn_about_entry(resolution: Resolution, context: Context) -> Iterator[Finding]:
    field, schema, resource = resolution.field, resolution.schema, resolution.resource
    if resource is None and schema:
        yield from warn_if_missing(context.view, field, schema.kind, *schema.key)
    elif resource and not is_usable(resource, context.settings.consumer_scope):
        yield warning(
            field,
            f"{resource} is cluster-scoped, and consumers are confined to their namespaces",
            "remove it, or run grantkeeper with --consumer-scope=cluster",
        )


def _validate_schema(request: Request[SchemaSpec], _: Context) -> Iterator[Finding]:
    spec = request.spec
    yield from check_schema(spec)
    described = f"{spec.names.plural}.{spec.group}"
    if request.kind == BOUND_SCHEMA and request.name not in ("", described):
        yield warning(
            "metadata.name",
            f"exports find this schema as {quote(request.name)}, "
            f"but it describes {quote(described)}",
            "name it after the resource that it describes",
        )


def _on_delete_schema(request: Request[SchemaSpec], context: Context) -> Iterator[Finding]:
    exports = context.view.find_keys(EXPORTS_BY_SCHEMA, str(request.key))
    if exports:
        listed = enumerate_some([quote(export) for export in exports], 3)
        yield warning(
            "metadata.name",
            f"{count(len(exports), 'export')} will no longer grant this resource: {listed}",
            "recreate the schema to give the access back",
        )


_READS = (*READS, *RBAC_KINDS)
RULES = (
    Rule(definition=EXPORT, reads=_READS, validate=_validate_export, guard=guard_export),
    *(
        Rule(
            definition=schema,
            reads=_READS,
            validate=_validate_schema,
            guard=guard_schema,
            on_delete=_on_delete_schema,
        )
        for schema in SCHEMAS
    ),
)

"""Admission for ZUser."""

from collections.abc import Iterator
from contextlib import suppress

from common import names
from common.families.people.models import DEFAULT_TOKEN_TTL, ZGROUP, Grants, ZUserSpec
from common.families.people.validity import check_user
from common.families.people.zuser import DEFINITION
from common.findings import Finding, InvalidObjectError, warning
from common.kube.objects import Obj, with_defaults
from common.model import parse_spec, readable_spec
from common.ownership import FINALIZER
from common.rbac.subjects import RBAC_KINDS
from common.text import quote
from common.times import parse_time
from webhook.families.people import grant_lists
from webhook.families.people.guard import guard_user
from webhook.rule import Context, Operation, Request, Rule
from webhook.warnings import warn_if_missing

_DEFAULTS = {"suspended": False, "tokenTTL": DEFAULT_TOKEN_TTL}


def _mutate(request: Request[ZUserSpec], _: Context) -> Obj:
    defaults: Obj = {"spec": _DEFAULTS}
    if request.operation is Operation.CREATE and readable_spec(ZUserSpec, request.obj):
        # It spares the controller a write, which adds it itself wherever it is missing.
        defaults["metadata"] = {"finalizers": [FINALIZER]}
    return with_defaults(request.obj, defaults)


def _validate(request: Request[ZUserSpec], context: Context) -> Iterator[Finding]:
    spec = request.spec
    yield from check_user(request.name, spec)
    yield from grant_lists.warn_about_grants(spec, request.namespace, context.view)
    if spec.group and names.SUBDOMAIN.allows(spec.group):
        yield from warn_if_missing(
            context.view, "spec.group", ZGROUP, request.namespace, spec.group
        )
    if not (spec.group or spec.roles or spec.cluster_roles):
        yield warning("spec", "the user has no grants", "add roles, clusterRoles or a group")
    if (expiry := parse_time(spec.expires_at)) and expiry <= context.now:
        yield warning(
            "spec.expiresAt",
            f"{quote(spec.expires_at)} is in the past, so the user has no access",
            "set a later time to give it access",
        )
    if spec.expires_at is None and (field := _cluster_admin_field(spec, request, context)):
        yield warning(field, "cluster-admin is granted with no expiry", "set spec.expiresAt")


def _cluster_admin_field(
    spec: ZUserSpec, request: Request[ZUserSpec], context: Context
) -> str | None:
    if field := grant_lists.cluster_admin_field(spec):
        return field
    group = context.view.get(ZGROUP, request.namespace, spec.group or "")
    with suppress(InvalidObjectError):  # The group's faults are not the user's.
        if group and grant_lists.cluster_admin_field(parse_spec(Grants, group)):
            return "spec.group"
    return None


_RULE = Rule(
    definition=DEFINITION,
    reads=(ZGROUP, *grant_lists.READS, *RBAC_KINDS),
    mutate=_mutate,
    # The CRD has the same defaults, which the API server fills in wherever there is a spec.
    mutate_if=" || ".join(
        [
            "request.operation == 'CREATE'",
            *(f"!object.?spec.?{field}.hasValue()" for field in _DEFAULTS),
        ]
    ),
    validate=_validate,
    guard=guard_user,
)
RULES = (_RULE,)

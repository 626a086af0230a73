"""Admission for ZGroup."""

from collections.abc import Iterator

from common.families.people.grants import MEMBERS, grants_in
from common.families.people.models import ZUSER, ZGroupSpec
from common.families.people.validity import check_group
from common.families.people.zgroup import DEFINITION
from common.findings import Finding, warning
from common.rbac.subjects import RBAC_KINDS
from common.text import count, enumerate_some, quote
from webhook.families.people import grant_lists
from webhook.families.people.guard import guard_group
from webhook.rule import Context, Request, Rule
from webhook.warnings import warn_about_duplicates, warn_about_size


def _validate(request: Request[ZGroupSpec], context: Context) -> Iterator[Finding]:
    spec = request.spec
    yield from check_group(spec)
    yield from grant_lists.warn_about_grants(spec, request.namespace, context.view)
    yield from warn_about_duplicates("spec.secrets", spec.secrets)
    members = len(context.view.find_keys(MEMBERS, str(request.key)))
    grants = set(grants_in(spec, request.namespace, context.view))
    yield from warn_about_size(len(grants) * max(members, 1))
    if field := grant_lists.cluster_admin_field(spec):
        yield warning(
            field,
            "cluster-admin is granted to every member, with no expiry of its own",
            "set spec.expiresAt on each member",
        )


def _on_delete(request: Request[ZGroupSpec], context: Context) -> Iterator[Finding]:
    members = context.view.find_keys(MEMBERS, str(request.key))
    if members:
        listed = enumerate_some([quote(member.name) for member in members], 3)
        yield warning(
            "metadata.name",
            f"{count(len(members), 'member')} will lose the group's grants: {listed}",
            "move them to another group, or remove their spec.group",
        )


_RULE = Rule(
    definition=DEFINITION,
    reads=(ZUSER, *grant_lists.READS, *RBAC_KINDS),
    validate=_validate,
    guard=guard_group,
    on_delete=_on_delete,
)
RULES = (_RULE,)

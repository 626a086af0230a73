"""What a write adds to a ZUser or a ZGroup."""

from collections.abc import Iterator

from common import names, selectors
from common.families.people.grants import namespaces_of
from common.families.people.models import Grants, ZUserSpec
from common.families.people.validity import check_placement
from common.kube.meta import LabelSelector
from common.kube.view import View
from common.rbac.bindings import Grant
from common.selectors import NAME_LABEL, keys_of
from common.times import parse_duration, parse_time
from webhook.guard.binding import CanBind
from webhook.guard.widening import selector_for, selects_within


def prolonging(old: ZUserSpec, new: ZUserSpec) -> str | None:
    """The change, if any, that hands out the same grants for longer."""
    if old.suspended and not new.suspended:
        return "lifting spec.suspended"
    if old.expires_at is not None and new.expires_at != old.expires_at:
        if new.expires_at is None:
            return "removing spec.expiresAt"
        before, after = parse_time(old.expires_at), parse_time(new.expires_at)
        if before is None or (after is not None and after > before):
            return "a later spec.expiresAt"
    if new.token_ttl != old.token_ttl:
        was, will_be = parse_duration(old.token_ttl), parse_duration(new.token_ttl)
        if was is None or (will_be is not None and will_be > was):
            return "a longer spec.tokenTTL"
    return None


def added_bindings(new: Grants, old: Grants | None, home: str, view: View) -> Iterator[CanBind]:
    """A binding for each grant that the old spec does not already include."""
    before = list(_claims(old, home, view)) if old else []
    claims = list(_claims(new, home, view))
    named = {check.grant for check, selector in before if selector is None}
    selected: dict[Grant, list[LabelSelector]] = {}
    for check, selector in before:
        if selector is not None:
            selected.setdefault(check.grant, []).append(selector)
    for grant in {check.grant for check, selector in claims if selector is not None}:
        places = [each.namespace for each in named if each[:2] == grant[:2]]
        selected.setdefault(grant, []).extend([selector_for(places)] if places else [])
    seen = set()
    for check, selector in claims:
        everywhere = check.grant._replace(namespace="")
        included = (
            check.grant in named
            or everywhere in named
            or any(_is_within(check.grant, selector, each) for each in selected.get(everywhere, ()))
        )
        if not included and (check.grant, check.by_selector) not in seen:
            seen.add((check.grant, check.by_selector))
            yield check


def _is_within(grant: Grant, selector: LabelSelector | None, outer: LabelSelector) -> bool:
    if selector is not None:
        return selects_within(selector, outer)
    # Naming a namespace that other labels select today would outlast those labels.
    by_name = bool(grant.namespace) and keys_of(outer) == {NAME_LABEL}
    return by_name and selectors.matches(outer, {NAME_LABEL: grant.namespace})


def _claims(spec: Grants, home: str, view: View) -> Iterator[tuple[CanBind, LabelSelector | None]]:
    """An invalid entry grants nothing, so mending one adds its grant."""
    for position, role in enumerate(spec.roles):
        field = f"spec.roles[{position}]"
        if not names.PATH_SEGMENT.allows(role.name) or any(check_placement(field, role)):
            continue
        if role.namespace_selector is None:
            for namespace in namespaces_of(role, home, view):
                yield CanBind(field, Grant(role.kind, role.name, namespace)), None
        else:
            check = CanBind(field, Grant(role.kind, role.name), by_selector=True)
            yield check, role.namespace_selector
    for position, name in enumerate(spec.cluster_roles):
        if names.PATH_SEGMENT.allows(name):
            yield CanBind(f"spec.clusterRoles[{position}]", Grant("ClusterRole", name)), None

"""What a subject holds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from analysis.access.inventory import BINDING_KINDS
from common import catalog
from common.entitlements import Entitlement, Ref, State, account_ref, ref_to, username_of
from common.errors import GrantkeeperError
from common.kube import kinds
from common.kube.objects import Key, labels_of
from common.kube.view import View
from common.rbac.subjects import implied_groups
from common.text import did_you_mean, quote

_GRANTING = [each for each in catalog.definitions() if each.is_granting]
_SPELLINGS = {
    "sa": kinds.SERVICE_ACCOUNT.name.lower(),
    **{
        kind.plural: kind.name.lower()
        for kind in (kinds.SERVICE_ACCOUNT, *(each.kind for each in _GRANTING))
    },
}
"""Other ways to write a kind in a query than its own name."""

Directory = dict[Ref, set[Ref]]
"""Each name that one can ask about, with the RBAC subjects that it stands for."""


def entitlements_of(
    entitlements: list[Entitlement], view: View, query: str | None, namespace: str | None
) -> list[Entitlement]:
    """With no query, what every subject of one of our resources holds."""
    directory = _directory(entitlements, view)
    if query is None:
        ours = {each.kind.name for each in _GRANTING}
        names = [name for name in directory if name.kind in ours]
        names += [each.subject for each in entitlements if each.state is State.UNMANAGED]
        names = [name for name in names if namespace in (None, name.namespace)]
    else:
        names = _look_up(query, namespace, directory)
    by_subject = defaultdict(list)
    for entitlement in entitlements:
        by_subject[entitlement.subject].append(entitlement)
    subjects = {subject for name in names for subject in directory[name]}
    found = [each for subject in subjects for each in _of(subject, by_subject, view)]
    return sorted(set(found), key=Entitlement.order)


def _of(
    subject: Ref, by_subject: dict[Ref, list[Entitlement]], view: View
) -> Iterator[Entitlement]:
    yield from by_subject.get(subject, ())
    for name in implied_groups(username_of(subject)) if subject.kind != "Group" else ():
        group = Ref("Group", "", name)
        for entitlement in by_subject.get(group, ()):
            if not _is_default(entitlement, view):
                yield replace(entitlement, subject=subject, via=(group, *entitlement.via))


def _is_default(entitlement: Entitlement, view: View) -> bool:
    """Kubernetes lets everyone read /version and the like. That would bury the answer."""
    if entitlement.binding is None:
        return False
    binding = view.get(BINDING_KINDS[bool(entitlement.namespace)], *entitlement.binding[1:]) or {}
    is_marked = labels_of(binding).get("kubernetes.io/bootstrapping") == "rbac-defaults"
    return is_marked and entitlement.access.name == entitlement.binding.name


def _directory(entitlements: Iterable[Entitlement], view: View) -> Directory:
    directory: Directory = defaultdict(set)
    for definition in _GRANTING:
        for obj in view.objects(definition.kind):
            directory.setdefault(ref_to(obj), set())
            for name, subject in definition.aliases(obj) if definition.aliases else ():
                directory[name].add(subject)
    for key in view.keys(kinds.SERVICE_ACCOUNT):
        directory[account_ref(key)].add(account_ref(key))
    granting = {each.kind.name for each in _GRANTING}
    for entitlement in entitlements:
        sources = (step for step in entitlement.via if step.kind in granting)
        for name in (entitlement.subject, *sources):
            directory[name].add(entitlement.subject)
    return directory


def _look_up(query: str, namespace: str | None, directory: Directory) -> list[Ref]:
    """A query is `[KIND/][NAMESPACE/]NAME`, and a user's name may itself hold slashes."""
    first, _, rest = query.partition("/")
    known = {name.kind.lower() for name in directory} | {"user", "group", *_SPELLINGS.values()}
    word = _SPELLINGS.get(first.lower(), first.lower())
    kind = word if rest and word in known else None
    nearby = [
        name for name in directory if not name.namespace or namespace in (None, name.namespace)
    ]
    found = [
        name
        for name in nearby
        if query in _spellings(name) or (name.kind.lower() == kind and rest in _spellings(name))
    ]
    if not found:
        candidates = [
            each
            for name in nearby
            if kind in (None, name.kind.lower())
            for each in _spellings(name)
        ]
        fix = did_you_mean(rest if kind else query, candidates, "see `grantkeeper access`")
        where = f" in namespace {quote(namespace)}" if namespace else ""
        raise GrantkeeperError(f"no subject is named {quote(query)}{where}; {fix}")
    return found


def _spellings(name: Ref) -> tuple[str, ...]:
    spellings = (name.name, str(Key(name.namespace, name.name)))
    return (*spellings, username_of(name)) if name.kind == kinds.SERVICE_ACCOUNT.name else spellings

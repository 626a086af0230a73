"""The calls that turn a role as it is into the role that is wanted, as a pure function."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from common.families.aws.models import DEFAULT_SESSION_SECONDS
from common.iam import arns, documents
from common.iam.arns import Provider
from common.iam.denials import inline_may_deny
from common.kube.objects import Key, Obj
from common.text import enumerate_some, quote
from controller.families.aws.services import tags


@dataclass(frozen=True, kw_only=True)
class Role:
    name: str
    arn: str = ""
    path: str = "/"
    trust: Obj
    description: str = ""
    session_seconds: int = DEFAULT_SESSION_SECONDS
    boundary: str | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    managed: Sequence[str] = ()
    denying: Sequence[str] = ()
    """Of the managed policies that are to go, those that may hold a Deny."""
    inline: Mapping[str, Obj] = field(default_factory=dict)


class Stage(IntEnum):
    """Changes are made in this order, and a stage waits until those before it have succeeded.

    One update may drop a wide policy and the limit that capped it, and be admitted for its
    harmless result. No step on the way, and no failure, may leave the policy without the limit.
    """

    REVOKE = 1
    """Only takes away, so it is made even while nothing may be granted."""
    LIMIT = 2
    """Moves a limit either way: the boundary, a Deny or a tag."""
    GRANT = 3


@dataclass(frozen=True)
class Change:
    stage: Stage
    operation: str
    parameters: Obj
    summary: str
    """For the Event."""


def plan(actual: Role, wanted: Role, provider: Provider, accounts: Sequence[Key]) -> list[Change]:
    """Empty for a role that is converged. `wanted.trust` is the policy for `accounts`."""
    narrowing, widening = _trust_changes(actual, wanted, provider, accounts)
    removals = list(_removals(actual, wanted))
    limits = [*_boundary_changes(actual, wanted), *_tag_changes(actual, wanted)]
    additions = list(_additions(actual, wanted))
    moves_limits = any(each.stage is Stage.LIMIT for each in (*limits, *removals, *additions))
    changes = [
        *narrowing,
        *(_outdated(actual, wanted) if moves_limits else ()),
        *limits,
        *removals,
        *_setting_changes(actual, wanted),
        *additions,
        *widening,
    ]
    return sorted(changes, key=lambda change: change.stage)


def plan_emptying(actual: Role) -> list[Change]:
    """Trust goes first, so that a role which AWS then refuses to delete is of no use to anyone."""
    empty = Role(name=actual.name, trust=documents.TRUST_NOBODY)
    closing = _set_trust(Stage.REVOKE, empty.trust, "Let nobody assume the role")
    is_closed = documents.same_meaning(actual.trust, empty.trust)
    changes = [*(() if is_closed else (closing,)), *_removals(actual, empty)]
    return sorted(changes, key=lambda change: change.stage)


def _trust_changes(
    actual: Role, wanted: Role, provider: Provider, accounts: Sequence[Key]
) -> tuple[list[Change], list[Change]]:
    """Newcomers are let in last, when the role holds nothing that they were not granted."""
    staying = [each for each in accounts if documents.trusts(actual.trust, provider, each)]
    narrowed = documents.trust_policy(provider, staying)
    narrowing, widening = [], []
    if not documents.same_meaning(actual.trust, narrowed):
        summary = f"Narrowed the trust policy to {_listed(staying) or 'nobody'}"
        narrowing.append(_set_trust(Stage.REVOKE, narrowed, summary))
    if newcomers := [each for each in accounts if each not in staying]:
        summary = f"Let {_listed(newcomers)} assume the role"
        widening.append(_set_trust(Stage.GRANT, wanted.trust, summary))
    return narrowing, widening


def _set_trust(stage: Stage, policy: Obj, summary: str) -> Change:
    parameters = {"PolicyDocument": documents.render(policy)}
    return Change(stage, "update_assume_role_policy", parameters, summary)


def _removals(actual: Role, wanted: Role) -> Iterator[Change]:
    for arn in actual.managed:
        if not arns.is_among(arn, wanted.managed):
            stage = Stage.LIMIT if arn in actual.denying else Stage.REVOKE
            yield Change(stage, "detach_role_policy", {"PolicyArn": arn}, f"Detached {arn}")
    for name, document in actual.inline.items():
        if name not in wanted.inline:
            yield _delete_inline(Stage.LIMIT if inline_may_deny(document) else Stage.REVOKE, name)


def _outdated(actual: Role, wanted: Role) -> Iterator[Change]:
    """An edited policy's old text was admitted under the old limits, and goes before they do."""
    for name, document in actual.inline.items():
        is_edited = not documents.same_meaning(document, wanted.inline.get(name, document))
        if is_edited and not inline_may_deny(document):
            yield _delete_inline(Stage.REVOKE, name)


def _delete_inline(stage: Stage, name: str) -> Change:
    summary = f"Deleted the inline policy {name}"
    return Change(stage, "delete_role_policy", {"PolicyName": name}, summary)


def _additions(actual: Role, wanted: Role) -> Iterator[Change]:
    def growth(name: str) -> int:
        return documents.size(wanted.inline[name]) - documents.size(actual.inline.get(name, {}))

    # What shrinks goes first, or the total could pass the quota on the way.
    for name in sorted(wanted.inline, key=growth):
        stored, document = actual.inline.get(name, {}), wanted.inline[name]
        if not documents.same_meaning(stored, document):
            yield Change(
                Stage.LIMIT
                if inline_may_deny(stored) or inline_may_deny(document)
                else Stage.GRANT,
                "put_role_policy",
                {"PolicyName": name, "PolicyDocument": documents.render(document)},
                f"Set the inline policy {name}",
            )
    for arn in wanted.managed:
        if not arns.is_among(arn, actual.managed):
            yield Change(Stage.GRANT, "attach_role_policy", {"PolicyArn": arn}, f"Attached {arn}")


def _boundary_changes(actual: Role, wanted: Role) -> Iterator[Change]:
    if arns.is_among(wanted.boundary or "", [actual.boundary or ""]):
        return
    if wanted.boundary is None:
        summary = f"Removed the permissions boundary {actual.boundary}"
        yield Change(Stage.LIMIT, "delete_role_permissions_boundary", {}, summary)
        return
    yield Change(
        Stage.REVOKE if actual.boundary is None else Stage.LIMIT,
        "put_role_permissions_boundary",
        {"PermissionsBoundary": wanted.boundary},
        f"Set the permissions boundary {wanted.boundary}",
    )


def _tag_changes(actual: Role, wanted: Role) -> Iterator[Change]:
    """Policies can allow and deny by tag, so tags are limits too."""
    if extra := [k for k in actual.tags if k not in wanted.tags and not k.startswith("aws:")]:
        yield Change(Stage.LIMIT, "untag_role", {"TagKeys": extra}, f"Untagged {_listed(extra)}")
    if new := {key: value for key, value in wanted.tags.items() if actual.tags.get(key) != value}:
        summary = f"Tagged {_listed(list(new))}"
        yield Change(Stage.LIMIT, "tag_role", {"Tags": tags.to_aws(new)}, summary)


def _setting_changes(actual: Role, wanted: Role) -> Iterator[Change]:
    if (actual.description, actual.session_seconds) != (wanted.description, wanted.session_seconds):
        yield Change(
            Stage.REVOKE if wanted.session_seconds < actual.session_seconds else Stage.GRANT,
            "update_role",
            # Both together: IAM resets the session length when it is left out.
            {"Description": wanted.description, "MaxSessionDuration": wanted.session_seconds},
            f"Set the description, and sessions of up to {wanted.session_seconds} seconds",
        )


def _listed(items: Sequence[object]) -> str:
    return enumerate_some([quote(each) for each in items])

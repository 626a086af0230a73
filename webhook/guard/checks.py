"""What a requester must hold for a grant, and running many such checks in one review."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from common.findings import Finding, forbidden
from common.kube.kinds import Kind
from webhook.guard import wording
from webhook.guard.authorizer import Authorizer, Lookup, Right, TooManyLookupsError

# Up to this many checks are asked about exactly as the API server would ask.
_MANY = 100
_BATCH = 32
# Past this, more refusals tell the reader nothing and only load the API server.
_MOST_REFUSALS = 20


@dataclass(frozen=True)
class AccessCheck(ABC):
    field: str

    @abstractmethod
    def describe(self) -> str:
        """Completes "may not ...", and tells the log what was granted."""

    @abstractmethod
    def rights(self) -> Sequence[Right]:
        """Each that `run` might ask about."""

    def likely_lookups(self, authorizer: Authorizer) -> Sequence[Lookup]:
        """Those that an allowed request will take, so that they can be made side by side."""
        return self.rights()

    @abstractmethod
    def run(self, authorizer: Authorizer) -> Finding | None: ...


@dataclass(frozen=True)
class HasRights(AccessCheck):
    """All of some permissions in one namespace."""

    deed: str
    required: tuple[Right, ...]

    def describe(self) -> str:
        return self.deed

    def rights(self) -> Sequence[Right]:
        return self.required

    def run(self, authorizer: Authorizer) -> Finding | None:
        if missing := [each for each in self.required if not authorizer.may(each)]:
            lacking = wording.lacks(missing)
            return wording.refusal(self.field, authorizer.requester, self.deed, lacking)
        return None


def escalate(kind: Kind) -> Right:
    """Always with no namespace, so that a wildcard inside one does not pass."""
    return Right.of("escalate", kind)


def judge(
    authorizer: Authorizer, checks: Sequence[AccessCheck], cause: str | None = None
) -> list[Finding]:
    """A finding for each failed check. `cause` is the change that has old grants judged again."""
    if authorizer.is_superuser or not checks:
        return []
    authorizer.cluster.time_left()
    authorizer.is_large = len(checks) > _MANY
    findings: list[Finding] = []
    try:
        for finding in _failed(authorizer, checks):
            if len(findings) == _MOST_REFUSALS:
                findings.append(_stopped("there are further refusals", "mend those above first"))
                break
            findings.append(explain(finding, cause))
    except TooManyLookupsError as error:
        fix = "add the grants in several updates, or ask for `bind` cluster-wide"
        findings.append(_stopped(str(error), fix))
    return findings


def explain(finding: Finding, cause: str | None) -> Finding:
    if cause is None:
        return finding
    return replace(finding, problem=f"{cause} grants everything anew, and {finding.problem}")


def _failed(authorizer: Authorizer, checks: Sequence[AccessCheck]) -> Iterator[Finding]:
    if authorizer.is_large:
        authorizer.ask_broadly(right for check in checks for right in check.rights())
    for start in range(0, len(checks), _BATCH):
        batch = checks[start : start + _BATCH]
        authorizer.cluster.time_left()
        authorizer.look_up([each for check in batch for each in check.likely_lookups(authorizer)])
        yield from filter(None, (check.run(authorizer) for check in batch))


def _stopped(problem: str, fix: str) -> Finding:
    return forbidden("spec", f"{problem}, so not every grant was checked", fix)

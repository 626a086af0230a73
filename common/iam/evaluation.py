"""Whether identity policies allow an action, as far as that can be told with no request at hand."""

from collections.abc import Iterator, Sequence

from common.iam import documents, matching
from common.iam.documents import as_list
from common.kube.objects import Obj


def conditions_for(statements: Sequence[Obj], action: str, arn: str | None) -> list[str] | None:
    """None if it is not allowed, and else what must hold. With no ARN, on any resource."""
    about = [each for each in statements if matching.names_action(each, action)]
    allowing = [each for each in about if each.get("Effect") == "Allow" and _may_name(each, arn)]
    if not allowing:
        return None
    best = min(allowing, key=lambda each: len(list(_terms(each, arn))))
    conditions = list(_terms(best, arn))
    for each in (each for each in about if each.get("Effect") == "Deny"):
        if not each.get("Condition") and all(_overrules(each, one, arn) for one in allowing):
            return None
        if arn is None or _may_name(each, arn):
            conditions.append(f"this does not apply: {documents.summarise(each)}")
    return conditions


def _terms(statement: Obj, arn: str | None) -> Iterator[str]:
    if condition := statement.get("Condition"):
        yield documents.render(condition)
    if arn and not matching.names_resource(statement, arn):
        yield "the variables in the policy's Resource come to that ARN"


def _may_name(statement: Obj, arn: str | None) -> bool:
    if arn is None or matching.names_resource(statement, arn):
        return True
    # A variable may stand for anything.
    patterns = (str(each).partition("${") for each in as_list(statement.get("Resource")))
    return any(mark and matching.matches(f"{start}*", arn) for start, mark, _ in patterns)


def _overrules(deny: Obj, allow: Obj, arn: str | None) -> bool:
    if arn is not None:
        return matching.names_resource(deny, arn)
    denied = [str(each) for each in as_list(deny.get("Resource"))]
    allowed = map(str, as_list(allow.get("Resource", "*")))
    return all(any(matching.covers(outer, each) for outer in denied) for each in allowed)

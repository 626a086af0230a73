"""IAM's wildcards: `*` is any run of characters, `?` is any one, and all else is plain."""

from fnmatch import fnmatchcase

from common.iam.documents import as_list
from common.kube.objects import Obj


def is_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def matches(pattern: str, text: str) -> bool:
    """With regard to case, as IAM matches resources and StringLike."""
    if not is_wildcard(pattern):
        return pattern == text
    return fnmatchcase(text, pattern.replace("[", "[[]"))


def matches_action(pattern: str, action: str) -> bool:
    return matches(pattern.lower(), action.lower())


def covers(outer: str, inner: str) -> bool:
    """Whether the pattern `outer` surely matches all that the pattern `inner` does."""
    is_unsure = "${*}" in outer or ("?" in outer and ("*" in inner or "${" in inner))
    return outer == inner or (not is_unsure and matches(outer, inner))


def names_action(statement: Obj, action: str) -> bool:
    """Whether a statement is about an action, by its Action or by what its NotAction leaves."""
    is_inverted = "NotAction" in statement
    patterns = as_list(statement.get("NotAction" if is_inverted else "Action"))
    return any(matches_action(str(each), action) for each in patterns) != is_inverted


def names_resource(statement: Obj, arn: str) -> bool:
    is_inverted = "NotResource" in statement
    patterns = as_list(statement.get("NotResource" if is_inverted else "Resource"))
    return any(matches(str(each), arn) for each in patterns) != is_inverted

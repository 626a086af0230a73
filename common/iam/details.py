"""An account's roles and policies, from `aws iam get-account-authorization-details`."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from common.errors import UsageError
from common.iam.roles import Role, document_from, role_from
from common.kube.objects import Obj


@dataclass
class Details:
    roles: list[Role] = field(default_factory=list)
    policies: dict[str, Obj] = field(default_factory=dict)
    """The default version of each managed policy that is included, by ARN."""
    without_settings: set[str] = field(default_factory=set)
    """The ARNs of the roles whose description and session length are not given."""
    is_truncated: bool = False
    """Whether the last page says that more follow."""


def is_details(value: object) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(("RoleDetailList", "Policies"))


def read_details(pages: Iterable[object], source: str) -> Details:
    """From parsed JSON, which the AWS CLI gives as one page. Raises UsageError, naming `source`."""
    details = Details()
    for page in pages:
        try:
            if not (isinstance(page, dict) and is_details(page)):
                raise KeyError("RoleDetailList")
            _add(details, page)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            why = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            raise UsageError(
                f"{source} is not the output of `aws iam get-account-authorization-details`: {why}"
            ) from error
    return details


def _add(details: Details, page: Obj) -> None:
    for entry in page.get("RoleDetailList") or ():
        details.roles.append(role := role_from(entry))
        if not all(isinstance(each, str) for each in (role.name, role.arn, role.path)):
            raise ValueError("a role's name, ARN or path is not text")
        if "MaxSessionDuration" not in entry:
            details.without_settings.add(role.arn)
    for policy in page.get("Policies") or ():
        for version in policy.get("PolicyVersionList") or ():
            if version.get("IsDefaultVersion"):
                details.policies[policy["Arn"]] = document_from(version["Document"])
    details.is_truncated = bool(page.get("IsTruncated") or page.get("NextToken"))

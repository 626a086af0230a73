"""Reading and changing IAM roles."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field, replace

from common.families.aws.models import DEFAULT_SESSION_SECONDS
from common.iam import denials, documents
from common.kube.objects import Obj, dig
from common.text import enumerate_some, quote
from controller.families.aws.services import tags
from controller.families.aws.services.client import Service
from controller.families.aws.services.errors import AwsError
from controller.families.aws.services.role_plan import Change, Role, Stage, plan_emptying

_ABSENT = "NoSuchEntity"

Report = Callable[[Change], None]
"""Told of each change once it is made."""


@dataclass
class Progress:
    """What is left of a plan."""

    failures: list[AwsError] = field(default_factory=list)
    withheld: bool = False
    """Whether a change was skipped because nothing may be granted."""


class Roles:
    def __init__(self, iam: Service) -> None:
        self._iam = iam

    def find(self, name: str) -> Role | None:
        """The role without its policies, which are not read until it is known to be ours."""
        found = self._iam.find("get_role", _ABSENT, RoleName=name)
        return _role(found["Role"]) if found else None

    def with_policies(self, role: Role, staying: Container[str] = ()) -> Role:
        iam, name = self._iam, role.name
        attached = iam.collect("list_attached_role_policies", "AttachedPolicies", RoleName=name)
        inline = {
            policy: iam.call("get_role_policy", RoleName=name, PolicyName=policy)["PolicyDocument"]
            for policy in iam.collect("list_role_policies", "PolicyNames", RoleName=name)
        }
        managed = [each["PolicyArn"] for each in attached]
        denying = [arn for arn in managed if arn not in staying and self._may_deny(arn)]
        return replace(role, managed=managed, denying=denying, inline=inline)

    def create(self, wanted: Role) -> Role:
        """One call carries the boundary and the tags, so no crash leaves a role without them."""
        boundary = {"PermissionsBoundary": wanted.boundary} if wanted.boundary else {}
        created = self._iam.call(
            "create_role",
            RoleName=wanted.name,
            Path=wanted.path,
            AssumeRolePolicyDocument=documents.render(wanted.trust),
            Description=wanted.description,
            MaxSessionDuration=wanted.session_seconds,
            Tags=tags.to_aws(wanted.tags),
            **boundary,
        )
        return replace(wanted, arn=created["Role"]["Arn"], managed=(), inline={})

    def adopt(self, role: Role, mark: tags.Mark) -> Role:
        self._iam.call("tag_role", RoleName=role.name, Tags=tags.to_aws(mark.tags))
        return replace(role, tags={**role.tags, **mark.tags})

    def change(
        self,
        role: Role,
        changes: Iterable[Change],
        report: Report,
        *,
        may_grant: Callable[[], bool],
    ) -> Progress:
        """One revocation or grant that fails holds up no other. Limits move strictly in turn."""
        progress, last_open = Progress(), Stage.GRANT
        for change in changes:
            if change.stage is not Stage.REVOKE and not may_grant():
                progress.withheld = True
            elif change.stage <= last_open:
                try:
                    self._iam.call(change.operation, RoleName=role.name, **change.parameters)
                    report(change)
                except AwsError as error:
                    progress.failures.append(error)
                    if change.stage is not Stage.GRANT:
                        last_open = Stage.REVOKE
        return progress

    def delete(self, role: Role, report: Report) -> None:
        changes = plan_emptying(self.with_policies(role))
        failures = self.change(role, changes, report, may_grant=lambda: True).failures
        try:
            self._iam.call("delete_role", RoleName=role.name)
        except AwsError as error:
            if error.code == "DeleteConflict":
                raise (failures[0] if failures else self._explain(role, error)) from error
            raise

    def _may_deny(self, arn: str) -> bool:
        """A policy that cannot be read may."""
        if not denials.managed_may_deny(arn):
            return False
        try:
            version = self._iam.call("get_policy", PolicyArn=arn)["Policy"]["DefaultVersionId"]
            found = self._iam.call("get_policy_version", PolicyArn=arn, VersionId=version)
        except AwsError:
            return True
        return denials.inline_may_deny(found["PolicyVersion"]["Document"])

    def _explain(self, role: Role, conflict: AwsError) -> AwsError:
        """An instance profile is someone else's, so the role is not taken out of it."""
        listing = "list_instance_profiles_for_role"
        profiles = self._iam.collect(listing, "InstanceProfiles", RoleName=role.name)
        if not profiles:
            return conflict
        listed = enumerate_some([quote(each["InstanceProfileName"]) for each in profiles])
        return AwsError(f"{conflict}; take it out of the instance profile {listed}", conflict.code)


def _role(found: Obj) -> Role:
    return Role(
        name=found["RoleName"],
        arn=found["Arn"],
        path=found["Path"],
        trust=documents.read(found.get("AssumeRolePolicyDocument")) or {},
        description=found.get("Description") or "",
        session_seconds=found.get("MaxSessionDuration") or DEFAULT_SESSION_SECONDS,
        boundary=dig(found, "PermissionsBoundary", "PermissionsBoundaryArn"),
        tags=tags.from_aws(found.get("Tags")),
    )

"""IRSA: an IAM role, and the ServiceAccounts that may assume it."""

from collections.abc import Iterator
from dataclasses import replace

from common.definition import READY_COLUMNS, Column, Declaration, Definition, Health
from common.entitlements import (
    IAM_POLICY,
    IAM_ROLE,
    INLINE_POLICY,
    Entitlement,
    Ref,
    State,
    account_ref,
)
from common.families.aws.grants import BY_ACCOUNT, role_grant_of
from common.families.aws.issuers import partition_in
from common.families.aws.models import (
    IRSA,
    IRSA_ANNOTATION,
    ROLE_ARN_ANNOTATION,
    IRSASpec,
    IRSAStatus,
)
from common.iam import documents
from common.kube import kinds
from common.kube.objects import annotations_of, is_terminating, key_of
from common.kube.view import View
from common.settings import Family


def _grants(declared: Declaration[IRSASpec]) -> Iterator[Entitlement]:
    grant, partition = role_grant_of(declared.obj), partition_in(declared.view)
    role, boundary = Ref(IAM_ROLE, "", grant.role_name), grant.boundary_arn(partition)
    held = [(role, f"boundary {boundary}" if boundary else "", "")]
    held += [(Ref(IAM_POLICY, "", arn), "", "") for arn in grant.policy_arns(partition)]
    held += [
        (Ref(INLINE_POLICY, "", name), documents.summarise(statement), documents.render(statement))
        for name, document in grant.inline_policies.items()
        for statement in documents.statements_of(document)
    ]
    # AWS may refuse the deletion, and until it is through the role works.
    state = State.STALE if is_terminating(declared.obj) else State.ACTIVE
    for account in map(account_ref, grant.accounts):
        for access, detail, statement in held:
            via = (declared.ref,) if access is role else (declared.ref, role)
            yield Entitlement(
                subject=account,
                access=access,
                detail=detail,
                statement=statement,
                via=via,
                state=state,
            )


def _leaves(declared: Declaration[IRSASpec]) -> Iterator[Entitlement]:
    if not declared.spec.cleanup:
        yield from (replace(each, state=State.UNMANAGED) for each in _grants(declared))


def _unmanaged(view: View) -> Iterator[Entitlement]:
    """Accounts that name an IAM role and have no IRSA."""
    for account in view.objects(kinds.SERVICE_ACCOUNT):
        key, annotations = key_of(account), annotations_of(account)
        arn = annotations.get(ROLE_ARN_ANNOTATION)
        if arn and not view.find_keys(BY_ACCOUNT, str(key)):
            yield Entitlement(
                subject=account_ref(key),
                access=Ref(IAM_ROLE, "", arn),
                state=State.UNMANAGED,
                was_ours=IRSA_ANNOTATION in annotations,
            )


DEFINITION = Definition(
    kind=IRSA,
    family=Family.IRSA,
    description="An IAM role, and the ServiceAccounts whose Pods may assume it.",
    page="irsa.md",
    spec=IRSASpec,
    status=IRSAStatus,
    grants=_grants,
    leaves=_leaves,
    unmanaged=_unmanaged,
    self_service=True,
    health=Health.KSTATUS,
    is_shared=True,
    columns=(*READY_COLUMNS, Column("Role", ".status.roleArn")),
)
DEFINITIONS = (DEFINITION,)

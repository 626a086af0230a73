"""Admission for IRSA."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from common import names
from common.families.aws.grants import BY_ACCOUNT, BY_ROLE, RoleGrant, role_grant_of
from common.families.aws.iamguardrail import IAM_GUARDRAIL
from common.families.aws.irsa import DEFINITION
from common.families.aws.issuers import issuer_of, provider_in, setups_in
from common.families.aws.models import ADOPT_ANNOTATION, IRSA, IRSA_SETUP, IRSASetupSpec, IRSASpec
from common.families.aws.validity import check_account_of, check_irsa, usage_of
from common.findings import Finding, InvalidObjectError, invalid, warning
from common.iam import arns
from common.iam.arns import Provider
from common.kube import kinds
from common.kube.memo import remembered
from common.kube.objects import Key, Obj, annotations_of, name_of, with_defaults
from common.kube.store import Index
from common.kube.view import View
from common.model import parse_spec
from common.text import quote
from webhook.families.aws import irsa_claims
from webhook.families.aws.irsa_guard import fill_in_boundary, guard_irsa, widens
from webhook.rule import Context, Request, Rule
from webhook.warnings import warn_about_duplicates, warn_if_missing

_ANY_ACCOUNT = "0" * 12
# Among the shortest that a bucket can give, so that a guess never refuses what would fit.
_SHORT_ISSUER = "abc.s3.amazonaws.com"


def _mutate(request: Request[IRSASpec], context: Context) -> Obj:
    return fill_in_boundary(replace(request, obj=_with_defaults(request)), context)


def _with_defaults(request: Request[IRSASpec]) -> Obj:
    grant = _grant(request, request.obj)
    defaults: Obj = {"cleanup": False, "serviceAccount": {"namespaces": [request.namespace]}}
    # With `generateName` there is no name yet. An absent field means the same default.
    if grant.key.name:
        defaults["serviceAccount"]["name"] = grant.key.name
        defaults["iamRole"] = {"name": grant.role_name}
    if request.old is not None:
        # A replace that leaves the name out must not rename a role that was named by hand.
        defaults["iamRole"] = {"name": _grant(request, request.old).role_name}
    return with_defaults(request.obj, {"spec": defaults})


def _validate(request: Request[IRSASpec], context: Context) -> Iterator[Finding]:
    grant, old = _grant(request, request.obj), None
    if request.old is not None:
        with suppress(InvalidObjectError):
            old = _grant(request, request.old)
    if context.cluster:
        added = set(grant.accounts).difference(old.accounts if old else ())
        irsa_claims.note(grant.key, added, context.now)
    yield from check_irsa(grant)
    if provider := provider_in(context.view):
        yield from check_account_of(grant, provider)
    if old is not None:
        yield from _check_unchanged(grant, old)
    yield from _check_quotas(grant, old, context)
    yield from _check_claims(grant, context.view)
    yield from _warn_about_references(grant, context.view)
    yield from _warn_about_policies(grant)
    if (adopt := annotations_of(request.obj).get(ADOPT_ANNOTATION)) not in (None, "true", "false"):
        field = f"metadata.annotations[{ADOPT_ANNOTATION}]"
        yield warning(field, f"{quote(adopt)} adopts nothing", 'use "true"', code="no-effect")


def _grant(request: Request[IRSASpec], irsa: Obj) -> RoleGrant:
    return role_grant_of(irsa, Key(request.namespace, request.name or name_of(irsa)))


def _check_unchanged(grant: RoleGrant, old: RoleGrant) -> Iterator[Finding]:
    for field, was, now in ("name", old.role_name, grant.role_name), ("path", old.path, grant.path):
        if now != was:
            yield invalid(
                f"spec.iamRole.{field}",
                f"cannot change from {quote(was)} to {quote(now)}, as IAM cannot rename a role",
                "create another IRSA, and delete this one",
            )


def _check_quotas(grant: RoleGrant, old: RoleGrant | None, context: Context) -> Iterator[Finding]:
    """A role that is over a quota already may shrink towards it."""
    provider = _likely_provider(context.view)
    stored = usage_of(old, provider, context.settings) if old else []
    before = {usage.field: usage.amount for usage in stored}
    for usage in usage_of(grant, provider, context.settings):
        if usage.amount > before.get(usage.field, 0):
            yield from usage.check()


def _likely_provider(view: View) -> Provider:
    if provider := provider_in(view):
        return provider
    issuer = ""
    for setup in setups_in(view)[:1]:
        with suppress(InvalidObjectError):
            issuer = issuer_of(parse_spec(IRSASetupSpec, setup))
    return Provider(arns.DEFAULT_PARTITION, _ANY_ACCOUNT, issuer or _SHORT_ISSUER)


def _check_claims(grant: RoleGrant, view: View) -> Iterator[Finding]:
    role = f"the role {quote(grant.role_name)}"
    claims = [("spec.iamRole.name", role, BY_ROLE, grant.role_name.lower())]
    claims += [
        ("spec.serviceAccount", f"the ServiceAccount {quote(key)}", BY_ACCOUNT, str(key))
        for key in grant.accounts
    ]
    for field, what, index, value in claims:
        claimants, home = _claimants(view, index, value), grant.key.namespace
        if rival := next((key for key in claimants.get(home, ()) if key != grant.key), None):
            # A rename under GitOps creates the new object before it prunes the old.
            problem = f"{what} is claimed by the IRSA {quote(rival)}"
            yield warning(
                field, problem, "the later one waits until the other lets go", code="claimed"
            )
        if rival := next((keys[0] for at, keys in claimants.items() if at != home), None):
            problem = f"{what} is claimed by the IRSA {quote(rival)}"
            yield invalid(field, problem, "choose another name")


@remembered
def _claimants(view: View, index: Index, value: str) -> dict[str, list[Key]]:
    """By namespace."""
    claimants: dict[str, list[Key]] = {}
    for key in view.find_keys(index, value):
        claimants.setdefault(key.namespace, []).append(key)
    return claimants


def _warn_about_references(grant: RoleGrant, view: View) -> Iterator[Finding]:
    if view.lacks_any(IRSA_SETUP):
        yield warning(
            "spec",
            "the cluster has no IRSASetup",
            "create one; the IRSA waits for it",
            code="no-setup",
        )
    field, listed = "spec.serviceAccount.namespaces", grant.spec.service_account.namespaces
    yield from warn_about_duplicates(field, listed)
    for position, namespace in enumerate(listed):
        if namespace != grant.key.namespace and names.LABEL.allows(namespace):
            yield from warn_if_missing(view, f"{field}[{position}]", kinds.NAMESPACE, "", namespace)


def _warn_about_policies(grant: RoleGrant) -> Iterator[Finding]:
    field, listed = "spec.iamPolicies", grant.spec.iam_policies
    if not (listed or grant.spec.inline_policies):
        yield warning(
            field, "the role has no policies", "add iamPolicies or inlinePolicies", code="no-grants"
        )
    whole = [arns.policy_arn(each, arns.DEFAULT_PARTITION) for each in listed]
    yield from warn_about_duplicates(field, whole)
    for position, arn in enumerate(whole):
        if arn.lower().endswith(":iam::aws:policy/administratoraccess"):
            yield warning(
                f"{field}[{position}]",
                "AdministratorAccess gives these Pods the whole AWS account",
                "grant only what they need",
                code="aws-admin",
            )


_RULE = Rule(
    definition=DEFINITION,
    reads=(IRSA, IRSA_SETUP, kinds.NAMESPACE, IAM_GUARDRAIL),
    mutate=_mutate,
    validate=_validate,
    guard=guard_irsa,
    widens=widens,
)
RULES = (_RULE,)

"""Permission claims: core objects that an agent syncs beside the exported ones."""

from common.families.kube_bind.models import Claim, ExportSpec

CLAIMABLE = ("configmaps", "secrets", "serviceaccounts")
"""What kube-bind itself lets an export claim."""


def is_claimable(claim: Claim) -> bool:
    return not claim.group and claim.resource in CLAIMABLE


def claimed_by(spec: ExportSpec | None) -> dict[str, str]:
    """Each claimable resource, with the first field that claims it."""
    fields: dict[str, str] = {}
    for position, claim in enumerate(spec.permission_claims if spec else ()):
        if is_claimable(claim):
            fields.setdefault(claim.resource, f"spec.permissionClaims[{position}]")
    return fields


def why_not_granted(claim: Claim, *, is_on: bool) -> tuple[str, str] | None:
    """The problem and its fix."""
    if not is_claimable(claim):
        return f"only {', '.join(CLAIMABLE)} can be claimed", "bind it with a Role of your own"
    if not is_on:
        return "permission claims are not granted", "run grantkeeper with --permission-claims"
    return None

"""The one table of which right leads to which identity, or to which other right."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from common.kube.kinds import RBAC_GROUP
from common.kube.objects import Obj
from common.rbac.rules import ANY, Permission, allows

EDIT = ("patch", "update")
WRITE = ("create", *EDIT)


class Scope(Enum):
    """Where a right must be held."""

    HERE = auto()
    """In the namespace where the step is taken, or cluster-wide."""
    CLUSTER = auto()
    ANYWHERE = auto()


class Lead(Enum):
    """What a step gains. Where the step's first right is limited to names, those limit it too."""

    ANY_RIGHT = auto()
    WORKLOAD = auto()
    """A Pod of one's own: every account and Secret there, and a node unless that is forbidden."""
    TOKEN = auto()
    """A token for any audience, so also for AWS."""
    LOGIN = auto()
    """An account's rights in the cluster, and not its IAM role."""
    RUNNING = auto()
    """The accounts that Pods run as."""
    SECRETS = auto()
    USER = auto()
    GROUP = auto()
    CERTIFICATE = auto()
    CLUSTER_ROLE = auto()
    ROLE = auto()
    EDITED_CLUSTER_ROLE = auto()
    EDITED_ROLE = auto()
    AGGREGATE = auto()
    """Any right, wherever the subject holds an aggregated role."""
    NODE = auto()
    ADMITTED = auto()
    SELECTED = auto()
    """What a namespace selector gives the subject."""
    AWS_AUTH = auto()
    ARGO_CD = auto()
    KUSTOMIZE_CONTROLLER = auto()
    HELM_CONTROLLER = auto()
    OFFER = auto()
    """The grants of one of our own objects."""


class Need(NamedTuple):
    """One right. Any of the permissions will do, and the plainest comes first."""

    permissions: tuple[Permission, ...]
    scope: Scope = Scope.HERE

    def met_by(self, rules: Sequence[Obj]) -> "Match | None":
        for permission in self.permissions:
            if any(allows(rule, permission) for rule in rules):
                return Match(permission)
        named = [
            (permission, name)
            for permission in filter(_takes_a_name, self.permissions)
            for rule in rules
            for name in rule.get("resourceNames") or ()
            if allows(rule, permission._replace(name=name))
        ]
        names = tuple(sorted({name for _, name in named}))
        return Match(named[0][0]._replace(name=named[0][1]), names) if named else None


class Match(NamedTuple):
    permission: Permission
    names: tuple[str, ...] | None = None
    """None unless `resourceNames` limit the right."""


class Step(NamedTuple):
    name: str
    lead: Lead
    needs: tuple[Need, ...]
    """One subject must have them all."""
    condition: str = ""
    """Completes "if". Without one, the step is certain."""


def need(verbs: Iterable[str], *resources: str, scope: Scope = Scope.HERE, name: str = "") -> Need:
    """Resources are written as `RESOURCE[/SUBRESOURCE][.GROUP]`."""
    parts = [resource.partition(".") for resource in resources]
    listed = (
        Permission(verb, group, resource, name or None)
        for verb in verbs
        for resource, _, group in parts
    )
    return Need(tuple(listed), scope)


def _takes_a_name(permission: Permission) -> bool:
    """A create carries no name, except for a subresource."""
    return permission.name is None and (permission.verb != "create" or "/" in permission.resource)


def _either(*needs: Need) -> Need:
    return Need(tuple(each for one in needs for each in one.permissions), needs[0].scope)


def _cluster(verbs: Iterable[str], *resources: str, name: str = "") -> Need:
    return need(verbs, *resources, scope=Scope.CLUSTER, name=name)


_CONTROLLERS = (
    *(f"{each}.apps" for each in ("deployments", "statefulsets", "daemonsets", "replicasets")),
    *("jobs.batch", "cronjobs.batch", "replicationcontrollers"),
)
_ROLES, _CLUSTER_ROLES = f"roles.{RBAC_GROUP}", f"clusterroles.{RBAC_GROUP}"
_CSRS = "certificatesigningrequests{}.certificates.k8s.io"
_ADMISSION = "{}.admissionregistration.k8s.io"

_RUN = _either(need(["create"], "pods"), need(WRITE, *_CONTROLLERS))
# Over WebSocket, exec and attach are a get.
_ENTER = _either(
    need(["create", "get"], "pods/exec", "pods/attach"),
    need(EDIT, "pods/ephemeralcontainers", "pods"),
)
_READ_SECRETS = need(["get", "list", "watch"], "secrets")
_IMPERSONATE_SOMEONE = need(["impersonate"], "users", "serviceaccounts", scope=Scope.ANYWHERE)
_BIND_HERE = need(["create"], f"rolebindings.{RBAC_GROUP}")
_APPROVE_CLIENTS = _either(
    *(
        _cluster(["approve"], "signers.certificates.k8s.io", name=f"kubernetes.io/{each}")
        for each in ("kube-apiserver-client", ANY)
    )
)
_RELABEL = need(EDIT, "namespaces")
_NO_POLICY = "no admission policy forbids a privileged Pod"
_NOT_LOCKED_DOWN = "Flux is not locked down for tenants"

EVERYTHING = Step("everything", Lead.ANY_RIGHT, (need([ANY], "*.*"),))
READ_SECRETS = Step("read-secrets", Lead.SECRETS, (_READ_SECRETS,))
PRIVILEGED_POD = Step("privileged-pod", Lead.NODE, (_RUN,), _NO_POLICY)
"""Only where Pod Security allows one."""

STEPS = (
    EVERYTHING,
    Step("workload", Lead.WORKLOAD, (_RUN,)),
    PRIVILEGED_POD,
    Step("token", Lead.TOKEN, (need(["create"], "serviceaccounts/token"),)),
    Step("exec", Lead.RUNNING, (_ENTER,)),
    READ_SECRETS,
    Step("token-secret", Lead.LOGIN, (need(["create"], "secrets"), _READ_SECRETS)),
    Step("impersonate-account", Lead.LOGIN, (need(["impersonate"], "serviceaccounts"),)),
    Step("impersonate-user", Lead.USER, (_cluster(["impersonate"], "users"),)),
    Step(
        "impersonate-group", Lead.GROUP, (_cluster(["impersonate"], "groups"), _IMPERSONATE_SOMEONE)
    ),
    Step(
        "bind-cluster-wide",
        Lead.CLUSTER_ROLE,
        (
            _cluster(["bind"], _CLUSTER_ROLES),
            _cluster(["create"], f"clusterrolebindings.{RBAC_GROUP}"),
        ),
    ),
    Step("bind-cluster-role", Lead.CLUSTER_ROLE, (need(["bind"], _CLUSTER_ROLES), _BIND_HERE)),
    Step("bind-role", Lead.ROLE, (need(["bind"], _ROLES), _BIND_HERE)),
    Step(
        "escalate-cluster-role",
        Lead.EDITED_CLUSTER_ROLE,
        (_cluster(["escalate"], _CLUSTER_ROLES), _cluster(EDIT, _CLUSTER_ROLES)),
    ),
    Step("escalate-role", Lead.EDITED_ROLE, (need(["escalate"], _ROLES), need(EDIT, _ROLES))),
    # Without `escalate`, Kubernetes lets one label only a role whose rules one holds already.
    Step(
        "aggregate",
        Lead.AGGREGATE,
        (_cluster(["escalate"], _CLUSTER_ROLES), _cluster(["create"], _CLUSTER_ROLES)),
    ),
    Step(
        "certificate",
        Lead.CERTIFICATE,
        (
            _APPROVE_CLIENTS,
            _cluster(["create"], _CSRS.format("")),
            _cluster(EDIT, _CSRS.format("/approval")),
        ),
        "the cluster signs client certificates",
    ),
    Step("node-proxy", Lead.NODE, (_cluster(["get", "create"], "nodes/proxy"),)),
    Step(
        "host-volume",
        Lead.NODE,
        (_cluster(["create"], "persistentvolumes"),),
        "a Pod of theirs claims a hostPath volume",
    ),
    Step("relabel-pod-security", Lead.NODE, (_RELABEL, _RUN), _NO_POLICY),
    Step("relabel-selected", Lead.SELECTED, (_RELABEL,)),
    Step(
        "mutating-admission",
        Lead.ANY_RIGHT,
        (
            _cluster(
                WRITE,
                _ADMISSION.format("mutatingwebhookconfigurations"),
                _ADMISSION.format("mutatingadmissionpolicies"),
            ),
        ),
        "an administrator then writes a binding, which they rewrite",
    ),
    Step(
        "validating-admission",
        Lead.ADMITTED,
        (
            _cluster(
                WRITE,
                _ADMISSION.format("validatingwebhookconfigurations"),
                _ADMISSION.format("validatingadmissionpolicies"),
            ),
        ),
        "the Secret is then written",
    ),
    Step("aws-auth", Lead.AWS_AUTH, (need(EDIT, "configmaps", name="aws-auth"),)),
    Step(
        "argo-cd",
        Lead.ARGO_CD,
        (need(WRITE, "applications.argoproj.io", "applicationsets.argoproj.io"),),
        "an AppProject allows it",
    ),
    Step(
        "flux-kustomization",
        Lead.KUSTOMIZE_CONTROLLER,
        (need(WRITE, "kustomizations.kustomize.toolkit.fluxcd.io"),),
        _NOT_LOCKED_DOWN,
    ),
    Step(
        "flux-helm-release",
        Lead.HELM_CONTROLLER,
        (need(WRITE, "helmreleases.helm.toolkit.fluxcd.io"),),
        _NOT_LOCKED_DOWN,
    ),
)
"""Kubernetes' own. A family adds those of its kinds, as `STEPS` in its `analysis` module."""

_TO_A_TOKEN = (Lead.WORKLOAD, Lead.TOKEN, Lead.RUNNING, Lead.SECRETS, Lead.LOGIN)
_TO_ANY_RIGHT = (
    *(Lead.ANY_RIGHT, Lead.USER, Lead.GROUP, Lead.CERTIFICATE),
    *(Lead.CLUSTER_ROLE, Lead.EDITED_CLUSTER_ROLE),
)


def ways_to_a_token(*, for_aws: bool = False) -> Iterator[Step]:
    """The steps by which one right in a namespace is enough to act as an account there."""
    leads = _TO_A_TOKEN[:3] if for_aws else _TO_A_TOKEN
    return (step for step in STEPS if step.lead in leads and len(step.needs) == 1)


def lead_to_a_token(rules: Sequence[Obj]) -> bool:
    return any(step.needs[0].met_by(rules) for step in ways_to_a_token())


def way_to_any_right(rules: Sequence[Obj]) -> list[Permission]:
    """The rights by which these rules, held cluster-wide, make an administrator in any cluster."""
    for step in STEPS:
        if step.lead in _TO_ANY_RIGHT:
            matches = (each.met_by(rules) for each in step.needs)
            found = [each.permission for each in matches if each and each.names is None]
            if len(found) == len(step.needs):
                return found
    return []


def way_to_lasting_access(rules: Sequence[Obj]) -> Permission | None:
    """A right with which the holder of these rules can keep access once they have lost them."""
    binds = need(WRITE, f"rolebindings.{RBAC_GROUP}", f"clusterrolebindings.{RBAC_GROUP}")
    needs = [binds, *(step.needs[0] for step in ways_to_a_token())]
    found = next(filter(None, (each.met_by(rules) for each in needs)), None)
    return found.permission if found else next(iter(way_to_any_right(rules)), None)

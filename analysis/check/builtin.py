"""What the API server knows without a CRD: metadata, and the fields of RBAC that we read."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from common import names, selectors
from common.findings import Finding, invalid
from common.kube import kinds
from common.kube.kinds import Kind
from common.kube.meta import LabelSelector, Timestamp
from common.kube.objects import Obj, annotations_of, labels_of, owner_references_of
from common.model import Model
from common.text import quote

_Text = Annotated[str, Field(min_length=1)]
_LARGEST_ANNOTATIONS = 256 * 1024


class _OwnerReference(Model):
    api_version: _Text
    kind: _Text
    name: _Text
    uid: _Text
    controller: bool = False
    block_owner_deletion: bool = False


class Metadata(Model):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    labels: dict[str, str] = Field({})
    annotations: dict[str, str] = Field({})
    finalizers: list[str] = Field([])
    owner_references: list[_OwnerReference] = Field([])
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    self_link: str = ""
    creation_timestamp: Timestamp | None = None
    deletion_timestamp: Timestamp | None = None
    deletion_grace_period_seconds: int = 0
    managed_fields: list[dict[str, Any]] = Field([])


class _PolicyRule(Model):
    verbs: list[str]
    api_groups: list[str] = Field([])
    resources: list[str] = Field([])
    resource_names: list[str] = Field([])
    non_resource_urls: list[str] = Field([], alias="nonResourceURLs")


class _Aggregation(Model):
    cluster_role_selectors: list[LabelSelector] = Field([])


class _Role(Model):
    rules: list[_PolicyRule] = Field([])
    aggregation_rule: _Aggregation | None = None


class _Subject(Model):
    kind: Literal["User", "Group", "ServiceAccount"]
    name: _Text
    namespace: str = ""


class _RoleRef(Model):
    kind: Literal["Role", "ClusterRole"]
    name: _Text


class _Binding(Model):
    role_ref: _RoleRef
    subjects: list[_Subject] = Field([])


MODELS: dict[Kind, type[Model]] = {
    kinds.NAMESPACE: Model,
    kinds.SERVICE_ACCOUNT: Model,
    kinds.ROLE: _Role,
    kinds.CLUSTER_ROLE: _Role,
    kinds.ROLE_BINDING: _Binding,
    kinds.CLUSTER_ROLE_BINDING: _Binding,
    kinds.RBAC_DEFINITION: Model,
}
"""The kinds beyond the catalog that rules and grants look up. They are read, and not judged."""


def check_rbac(kind: Kind, obj: Obj) -> Iterator[Finding]:
    """What the API server refuses in a role or a binding that has the right types."""
    if kind.group != kinds.RBAC_GROUP:
        return
    if obj["apiVersion"] != kind.api_version:
        yield invalid(
            "apiVersion", f"{quote(obj['apiVersion'])} is not served", f"use {kind.api_version}"
        )
    metadata = obj["metadata"]
    if not metadata.get("generateName"):
        yield from names.PATH_SEGMENT.check("metadata.name", metadata.get("name", ""), "name")
    if "roleRef" in obj:
        yield from _check_binding(kind, obj)
    for position, rule in enumerate(obj.get("rules", ())):
        if problem := _fault_of_rule(kind, rule):
            yield invalid(f"rules[{position}]", problem, "correct the rule")


def _check_binding(kind: Kind, binding: Obj) -> Iterator[Finding]:
    role = binding["roleRef"]
    if role["kind"] == kinds.ROLE.name and not kind.namespaced:
        yield invalid(
            "roleRef.kind", "a ClusterRoleBinding cannot bind a Role", "use a RoleBinding"
        )
    if role.get("apiGroup") not in (None, "", kinds.RBAC_GROUP):
        yield invalid("roleRef.apiGroup", "is not RBAC's", f"use {kinds.RBAC_GROUP}")
    yield from names.PATH_SEGMENT.check("roleRef.name", role["name"], "role name")
    for position, subject in enumerate(binding.get("subjects", ())):
        field, is_account = f"subjects[{position}]", subject["kind"] == kinds.SERVICE_ACCOUNT.name
        if subject.get("apiGroup") not in (None, "", "" if is_account else kinds.RBAC_GROUP):
            yield invalid(f"{field}.apiGroup", f"is not that of a {subject['kind']}", "remove it")
        if is_account:
            yield from names.SUBDOMAIN.check(f"{field}.name", subject["name"], "account name")
        if is_account and not (kind.namespaced or subject.get("namespace")):
            yield invalid(f"{field}.namespace", "is required", "add it")


def _fault_of_rule(kind: Kind, rule: Obj) -> str | None:
    if not rule["verbs"]:
        return "has no verbs"
    if not rule.get("nonResourceURLs"):
        return (
            None
            if rule.get("apiGroups") and rule.get("resources")
            else "needs apiGroups and resources"
        )
    if kind.namespaced:
        return "has nonResourceURLs, which only a ClusterRole can"
    has_resources = any(rule.get(each) for each in ("apiGroups", "resources", "resourceNames"))
    return "has both resources and nonResourceURLs" if has_resources else None


def check_metadata(obj: Obj) -> Iterator[Finding]:
    """For a custom resource whose metadata has the right types."""
    metadata = obj["metadata"]
    if name := metadata.get("name"):
        yield from names.SUBDOMAIN.check("metadata.name", name, "name")
    elif stem := metadata.get("generateName"):
        yield from names.SUBDOMAIN.check("metadata.generateName", f"{stem}x", "generated name")
    else:
        yield invalid("metadata.name", "is required", "add it")
    if namespace := metadata.get("namespace"):
        yield from names.LABEL.check("metadata.namespace", namespace, "namespace")
    for key, value in labels_of(obj).items():
        yield from _check_label(f"metadata.labels.{key}", key, value)
    for position, finalizer in enumerate(metadata.get("finalizers", ())):
        if any(_check_label("", finalizer, "")):
            problem = f"{quote(finalizer)} is not a valid finalizer"
            yield invalid(f"metadata.finalizers[{position}]", problem, "write it like a.io/cleanup")
    if sum(bool(owner.get("controller")) for owner in owner_references_of(obj)) > 1:
        yield invalid("metadata.ownerReferences", "has several controllers", "keep one")
    annotations = annotations_of(obj)
    for key in annotations:
        yield from _check_label(f"metadata.annotations.{key}", key.lower(), "")
    size = sum(len(f"{key}{value}".encode()) for key, value in annotations.items())
    if size > _LARGEST_ANNOTATIONS:
        fix = f"use at most {_LARGEST_ANNOTATIONS}"
        yield invalid("metadata.annotations", f"hold {size} bytes", fix)


def _check_label(field: str, key: str, value: str) -> Iterator[Finding]:
    """A label is valid exactly when a selector for it is."""
    for finding in selectors.check(field, LabelSelector.model_construct(match_labels={key: value})):
        yield replace(finding, field=field)

"""Telling from an object's marks which tool applies it, and so would undo a change by hand."""

from common.kube.objects import Obj, annotations_of, labels_of
from common.ownership import MANAGED_BY_LABEL

_MARKS = {
    "argocd.argoproj.io/tracking-id": "Argo CD",
    "argocd.argoproj.io/instance": "Argo CD",
    "kustomize.toolkit.fluxcd.io/name": "Flux",
    "helm.toolkit.fluxcd.io/name": "Flux",
    "meta.helm.sh/release-name": "Helm",
    "rbac-manager": "rbac-manager",
}


def restorer_of(obj: Obj) -> str | None:
    marks = {**annotations_of(obj), **labels_of(obj)}
    tools = (tool for mark, tool in _MARKS.items() if mark in marks)
    return next(tools, "Helm" if marks.get(MANAGED_BY_LABEL) == "Helm" else None)

"""What a Pod needs to assume a role, in the form that amazon-eks-pod-identity-webhook gives it."""

import re
from collections.abc import Iterator, Mapping

from common.families.aws.models import ROLE_ARN_ANNOTATION
from common.iam.documents import AUDIENCE
from common.kube.objects import Obj, annotations_of
from common.settings import WebhookSettings

_AUDIENCE = "eks.amazonaws.com/audience"
_REGIONAL = "eks.amazonaws.com/sts-regional-endpoints"
_EXPIRATION = "eks.amazonaws.com/token-expiration"
_SKIP_CONTAINERS = "eks.amazonaws.com/skip-containers"

_VOLUME = "aws-iam-token"
_MOUNT = "/var/run/secrets/eks.amazonaws.com/serviceaccount"
_TOKEN_FILE = "token"
_DEFAULT_SECONDS = 86400
_FEWEST_SECONDS = 600

_STS_VARIABLES = ("AWS_STS_REGIONAL_ENDPOINTS",)
_REGION_VARIABLES = ("AWS_DEFAULT_REGION", "AWS_REGION")
_IDENTITY_VARIABLES = ("AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE")

# What Go's strconv accepts.
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_BOOLEANS = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True) | dict.fromkeys(
    ("0", "f", "F", "false", "False", "FALSE"), False
)

_Groups = dict[tuple[str, ...], tuple[str, ...]]
"""Variables that are set together or not at all, and their values. None are set for ()."""


def inject(pod: Obj, account: Mapping[str, str], settings: WebhookSettings) -> Obj:
    """The Pod with a token and variables for the role in its account's annotations."""
    spec, own = dict(pod["spec"]), annotations_of(pod)
    groups = _variables(spec, account, settings)
    skipped = {name.strip(' "') for name in own.get(_SKIP_CONTAINERS, "").split(",")}
    for field in ("initContainers", "containers"):
        if containers := spec.get(field):
            spec[field] = [
                each if each.get("name") in skipped else _equip(each, groups) for each in containers
            ]
    if _VOLUME not in _names(spec, "volumes"):
        spec["volumes"] = [_volume(own, account), *(spec.get("volumes") or ())]
    return {**pod, "spec": spec}


def _variables(spec: Obj, account: Mapping[str, str], settings: WebhookSettings) -> _Groups:
    regional = _BOOLEANS.get(account.get(_REGIONAL, ""), settings.sts_regional_endpoints)
    region = settings.aws_default_region
    return {
        _STS_VARIABLES: ("regional",) if regional else (),
        _REGION_VARIABLES: (region, region) if region else (),
        _IDENTITY_VARIABLES: (account[ROLE_ARN_ANNOTATION], _token_path(spec)),
    }


def _equip(container: Obj, groups: _Groups) -> Obj:
    present = _names(container, "env")
    unset = [names for names in groups if present.isdisjoint(names)]
    if not unset:
        return container
    added: dict[str, list[Obj]] = {
        "env": [
            {"name": name, "value": value}
            for names in unset
            for name, value in zip(names, groups[names], strict=False)
        ],
        "volumeMounts": []
        if _VOLUME in _names(container, "volumeMounts")
        else [{"name": _VOLUME, "readOnly": True, "mountPath": _MOUNT}],
    }
    return container | {
        field: [*(container.get(field) or ()), *items] for field, items in added.items() if items
    }


def _token_path(spec: Obj) -> str:
    path, selector = f"{_MOUNT}/{_TOKEN_FILE}", spec.get("nodeSelector") or {}
    if "windows" in (selector.get("kubernetes.io/os"), selector.get("beta.kubernetes.io/os")):
        return "C:" + path.replace("/", "\\")
    return path


def _volume(pod: Mapping[str, str], account: Mapping[str, str]) -> Obj:
    token = {
        "audience": account.get(_AUDIENCE) or AUDIENCE,
        "expirationSeconds": next(_expirations(pod, account), _DEFAULT_SECONDS),
        "path": _TOKEN_FILE,
    }
    return {"name": _VOLUME, "projected": {"sources": [{"serviceAccountToken": token}]}}


def _expirations(*sources: Mapping[str, str]) -> Iterator[int]:
    for annotations in sources:
        if _INTEGER.fullmatch(text := annotations.get(_EXPIRATION, "")):
            yield max(int(text), _FEWEST_SECONDS)


def _names(parent: Obj, field: str) -> set[str]:
    return {item.get("name") for item in parent.get(field) or ()}

"""What a Pod needs to assume a role, in the form that amazon-eks-pod-identity-webhook gives it."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from common.kube.objects import Obj, annotations_of, dig
from common.settings import WebhookSettings

_VOLUME = "aws-iam-token"
_TOKEN_FILE = "token"
# The API server refuses a Pod that asks for a token outside these.
_FEWEST_SECONDS, _MOST_SECONDS = 600, 2**32
_READ_ONLY_SOURCES = {"secret", "configMap", "projected", "downwardAPI", "image"}

# EKS sets this for Pod Identity, and SDKs would prefer our variables to it.
_POD_IDENTITY_VARIABLE = "AWS_CONTAINER_CREDENTIALS_FULL_URI"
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


def under(prefix: str, annotations: Mapping[str, str]) -> dict[str, str]:
    start = f"{prefix}/"
    return {key[len(start) :]: each for key, each in annotations.items() if key.startswith(start)}


def inject(pod: Obj, account: Mapping[str, str], settings: WebhookSettings) -> Obj:
    """The Pod with a token and variables. `account` is its annotations, without their prefix."""
    spec, own = dict(pod["spec"]), under(settings.annotation_prefix, annotations_of(pod))
    groups, mount = _variables(spec, account, settings), settings.token_mount_path
    skipped = {name.strip(' "') for name in own.get("skip-containers", "").split(",")}
    volumes = {each.get("name"): each for each in spec.get("volumes") or ()}
    is_spared, is_mounted = False, False
    for field in ("initContainers", "containers"):
        if containers := spec.get(field):
            spec[field] = []
        for each in containers or ():
            if each.get("name") in skipped:
                pass
            elif _has_room(each, mount, volumes):
                each = _equip(each, groups, mount)
            else:
                is_spared = True
                each = _equip(each, groups, None) if _has_token(each, mount, volumes) else each
            spec[field].append(each)
            is_mounted = is_mounted or _VOLUME in _names(each, "volumeMounts")
    if _VOLUME not in volumes and (is_mounted or not is_spared):
        spec["volumes"] = [_volume(own, account, settings), *(spec.get("volumes") or ())]
    return {**pod, "spec": spec}


def _variables(spec: Obj, account: Mapping[str, str], settings: WebhookSettings) -> _Groups:
    chosen = account.get("sts-regional-endpoints", "")
    regional, region = (
        _BOOLEANS.get(chosen, settings.sts_regional_endpoints),
        settings.aws_default_region,
    )
    return {
        _STS_VARIABLES: ("regional",) if regional else (),
        _REGION_VARIABLES: (region, region) if region else (),
        _IDENTITY_VARIABLES: (account["role-arn"], _token_path(spec, settings.token_mount_path)),
    }


def _has_room(container: Obj, mount: str, volumes: Mapping[str, Obj]) -> bool:
    """Whether the container would still be accepted, start, and keep its credentials."""
    if _POD_IDENTITY_VARIABLE in _names(container, "env"):
        return False
    if _VOLUME in _names(container, "volumeDevices"):
        return False
    if _VOLUME in _names(container, "volumeMounts"):
        return True
    ours = PurePosixPath(mount)
    for each in (*(container.get("volumeMounts") or ()), *(container.get("volumeDevices") or ())):
        theirs, volume = _path_of(each), volumes.get(each.get("name"), {})
        # No mount point can be made inside a read-only mount, theirs or ours.
        is_sealed = each.get("readOnly") or not _READ_ONLY_SOURCES.isdisjoint(volume)
        if theirs.is_relative_to(ours) or (is_sealed and ours.is_relative_to(theirs)):
            return False
    return True


def _has_token(container: Obj, mount: str, volumes: Mapping[str, Obj]) -> bool:
    """Whether it mounts a token of its own just where ours would be, and has a use for it."""
    return _POD_IDENTITY_VARIABLE not in _names(container, "env") and any(
        dig(source, "serviceAccountToken", "path") == _TOKEN_FILE
        for each in container.get("volumeMounts") or ()
        if _path_of(each) == PurePosixPath(mount)
        for source in dig(volumes.get(each.get("name")), "projected", "sources") or ()
        if dig(source, "serviceAccountToken", "audience")
    )


def _path_of(mount: Obj) -> PurePosixPath:
    path = str(mount.get("mountPath") or mount.get("devicePath") or "")
    return PurePosixPath("/", re.sub(r"\A[Cc]:", "", path).replace("\\", "/"))


def _equip(container: Obj, groups: _Groups, mount: str | None) -> Obj:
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
        if mount is None or _VOLUME in _names(container, "volumeMounts")
        else [{"name": _VOLUME, "readOnly": True, "mountPath": mount}],
    }
    return container | {
        field: [*(container.get(field) or ()), *items] for field, items in added.items() if items
    }


def _token_path(spec: Obj, mount: str) -> str:
    path, selector = f"{mount}/{_TOKEN_FILE}", spec.get("nodeSelector") or {}
    if "windows" in (selector.get("kubernetes.io/os"), selector.get("beta.kubernetes.io/os")):
        return "C:" + path.replace("/", "\\")
    return path


def _volume(pod: Mapping[str, str], account: Mapping[str, str], settings: WebhookSettings) -> Obj:
    seconds = next(_expirations(pod, account), settings.token_expiration)
    token = {
        "audience": account.get("audience") or settings.token_audience,
        "expirationSeconds": min(max(seconds, _FEWEST_SECONDS), _MOST_SECONDS),
        "path": _TOKEN_FILE,
    }
    return {"name": _VOLUME, "projected": {"sources": [{"serviceAccountToken": token}]}}


def _expirations(*sources: Mapping[str, str]) -> Iterator[int]:
    for annotations in sources:
        if _INTEGER.fullmatch(text := annotations.get("token-expiration", "")):
            yield int(text)


def _names(parent: Obj, field: str) -> set[str]:
    return {item.get("name") for item in parent.get(field) or ()}

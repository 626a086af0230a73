"""The servers' flags about AWS and about Pods."""

from typing import Annotated, Any

from cli.options import setting
from common import names
from common.errors import UsageError
from common.text import quote, split

IgnoreTags = Annotated[
    str, setting("--ignore-tags", "Tags that others may keep on a role: keys, with * and ?.")
]
DefaultTags = Annotated[str, setting("--default-tags", "Tags for every role, as key=value,...")]
AwsRate = Annotated[
    float, setting("--aws-rate", "The most calls a second to IAM and EKS.", min=0.1, max=10_000)
]
RolePath = Annotated[str, setting("--role-path", "The path of a new role whose IRSA names none.")]
AnnotationPrefix = Annotated[
    str, setting("--annotation-prefix", "The prefix of the annotations that inject a role.")
]
TokenAudience = Annotated[str, setting("--token-audience", "Injected tokens' default audience.")]
TokenExpiration = Annotated[
    int, setting("--token-expiration", "Injected tokens' default life, in seconds.", min=1)
]
TokenMountPath = Annotated[str, setting("--token-mount-path", "Where Pods get the token.")]


def for_roles(ignore_tags: str, default_tags: str, role_path: str = "/") -> dict[str, Any]:
    """Fields of ControllerSettings."""
    from common.families.aws.validity import check_path, check_tag

    faults, tags = list(check_path("--role-path", role_path)), {}
    for item in split(default_tags):
        key, equals, value = item.partition("=")
        if not equals:
            raise UsageError(f"--default-tags: {quote(item)} has no value; write it like team=web")
        faults += check_tag("--default-tags", key, value)
        tags[key] = value
    if faults:
        raise UsageError(str(faults[0]))
    return {
        "ignore_tags": tuple(split(ignore_tags)),
        "default_tags": tuple(tags.items()),
        "role_path": role_path,
    }


def for_pods(prefix: str, audience: str, expiration: int, mount_path: str) -> dict[str, Any]:
    """Fields of WebhookSettings."""
    for finding in names.SUBDOMAIN.check("--annotation-prefix", prefix, "prefix"):
        raise UsageError(str(finding))
    if not mount_path.startswith("/") or not mount_path.strip("/"):
        raise UsageError(f"--token-mount-path: {quote(mount_path)} is not a folder's whole path")
    if not audience:
        raise UsageError("--token-audience is empty, which would give Pods the API server's")
    return {
        "annotation_prefix": prefix,
        "token_audience": audience,
        "token_expiration": expiration,
        "token_mount_path": mount_path.rstrip("/"),
    }

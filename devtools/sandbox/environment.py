"""Environments that keep the sandbox's programs away from the user's clusters and accounts."""

import os
import shlex
from collections.abc import Mapping

_FOREIGN_PREFIXES = ("AWS_", "GRANTKEEPER_", "KUBE", "ETCD_", "MOTO_")


def is_foreign(name: str) -> bool:
    """Whether a variable could point a program at something outside the sandbox."""
    return name.startswith(_FOREIGN_PREFIXES) or name.lower().endswith("_proxy")


def inherited() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not is_foreign(name)}


def aws(endpoint: str, region: str) -> dict[str, str]:
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": region,
        "AWS_DEFAULT_REGION": region,
        "AWS_ACCESS_KEY_ID": "sandbox",
        "AWS_SECRET_ACCESS_KEY": "sandbox",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def shell_script(variables: Mapping[str, str], programs: os.PathLike[str]) -> str:
    """`export` lines that point a shell at the sandbox."""
    lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    lines.append(f'export PATH={shlex.quote(os.fspath(programs))}:"$PATH"')
    # The AWS files are hidden, so a profile of the user's would no longer be found.
    lines.append("unset AWS_SESSION_TOKEN AWS_PROFILE")
    return "\n".join(lines) + "\n"

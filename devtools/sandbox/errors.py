"""How the sandbox fails."""

from importlib.util import find_spec

from common.errors import GrantkeeperError
from common.text import printable


class SandboxError(GrantkeeperError):
    """The sandbox could not do what it was asked."""


def require_extra(*modules: str) -> None:
    """Explain the absence of what only the `sandbox` extra installs."""
    for module in modules:
        if find_spec(module) is None:
            raise SandboxError(
                f"the sandbox needs the Python module {module}: "
                "install grantkeeper with its extra, as 'grantkeeper[sandbox]'"
            )


def one_line(text: object) -> str:
    return printable(" ".join(str(text).split()))

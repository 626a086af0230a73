"""The base of every failure that is explained to a person instead of raised at them."""


class GrantkeeperError(Exception):
    """A failure whose message is one line that says what went wrong and what to do."""

    exit_code = 1


class UsageError(GrantkeeperError):
    """Flags or input that cannot be used."""

    exit_code = 2


class RefusedError(GrantkeeperError):
    """A verdict of our own webhook, which has made each of its lines safe to print."""

"""How a call to AWS fails. Library errors are wrapped once, in the client."""

from common.errors import GrantkeeperError

# Refusals that last until a person changes something. Any other failure may pass by itself.
_LASTING = frozenset(
    {
        "403",
        "AccessDenied",
        "DeleteConflict",
        "InvalidInput",
        "LimitExceeded",
        "MalformedPolicyDocument",
        "PolicyNotAttachable",
        "TooManyBuckets",
        "UnmodifiableEntity",
        "ValidationError",
    }
)


class AwsError(GrantkeeperError):
    """A call did not succeed. Without an answer from AWS, a write may still have happened."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def is_lasting(self) -> bool:
        return self.code in _LASTING


class NotOursError(GrantkeeperError):
    """What has the wanted name in AWS is someone else's, and is left as it is."""

"""How a call to AWS fails. Library errors are wrapped once, in the client."""

from common.errors import GrantkeeperError

NO_CREDENTIALS = "NoCredentials"
NO_SUCH_POLICY = "NoSuchPolicy"
"""Ours: IAM says NoSuchEntity both for this and for a role that it does not show yet."""

# Refusals that last until a person changes something. Any other failure may pass by itself.
_LASTING = frozenset(
    {
        "403",
        "AccessDenied",
        "AccessDeniedException",
        "DeleteConflict",
        "InvalidInput",
        "InvalidParameterException",
        "InvalidRequestException",
        "LimitExceeded",
        "MalformedPolicyDocument",
        NO_SUCH_POLICY,
        "PolicyNotAttachable",
        "ResourceLimitExceededException",
        "ResourceNotFoundException",
        "TooManyBuckets",
        "UnmodifiableEntity",
        "ValidationError",
    }
)


class AwsError(GrantkeeperError):
    """A call did not succeed. Without an answer from AWS, a write may still have happened."""

    def __init__(self, message: str, code: str, *, is_of_a_read: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.is_of_a_read = is_of_a_read

    @property
    def is_lasting(self) -> bool:
        return self.code in _LASTING

    @property
    def may_be_lag(self) -> bool:
        """Whether AWS also says this of a role, or of its tags, that it does not know yet."""
        is_about_a_principal = self.code == "MalformedPolicyDocument" and "principal" in str(self)
        return is_about_a_principal or self.code in ("AccessDenied", "InvalidParameterException")


class NotOursError(GrantkeeperError):
    """What has the wanted name in AWS is someone else's, and is left as it is."""

    def __init__(self, message: str, reason: str = "Conflict") -> None:
        super().__init__(message)
        self.reason = reason

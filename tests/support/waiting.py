"""Waiting on conditions, never on the clock."""

import inspect

from devtools.sandbox.kubectl import KubectlError
from devtools.sandbox.waiting import attempts

TIMEOUT = 90


def eventually(check, timeout=TIMEOUT):
    """Call `check` until it returns something true, and return that.

    A failed assertion, a missing key or index and a failed kubectl all mean "not yet". A function
    that only asserts must end in `return True`: None is what an absent object looks like.
    """
    __tracebackhide__ = True
    for _ in attempts(timeout):
        try:
            if outcome := check():
                return outcome
            failure = None
        except (AssertionError, LookupError, KubectlError) as error:
            outcome = failure = error
    raise AssertionError(f"after {timeout} s, {_source(check)} gave {outcome!r}") from failure


def _source(check):
    try:
        return f"`{inspect.getsource(check).strip()}`"
    except (OSError, TypeError):
        return repr(check)

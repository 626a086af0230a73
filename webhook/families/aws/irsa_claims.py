"""The accounts that IRSAs claimed in this process's latest reviews.

A Pod can follow its IRSA more quickly than the watch does. A note here only tells the Pod's review
which IRSA to read from the API server, so one from a dry run or a refusal changes no verdict.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from datetime import datetime, timedelta

from common.kube.objects import Key

# Longer than the rest of an admission, the write and the watch take together.
_LIFE = timedelta(seconds=15)
_MOST_NOTES = 4096

_lock = threading.Lock()
_notes: OrderedDict[Key, tuple[Key, datetime]] = OrderedDict()


def note(irsa: Key, accounts: Iterable[Key], now: datetime) -> None:
    with _lock:
        for account in accounts:
            _notes[account] = irsa, now + _LIFE
            _notes.move_to_end(account)
        while len(_notes) > _MOST_NOTES:
            _notes.popitem(last=False)


def recent_claimant(account: Key, now: datetime) -> Key | None:
    found = _notes.get(account)
    return found[0] if found and now < found[1] else None

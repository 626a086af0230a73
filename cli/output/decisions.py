"""What an approver is told besides the request itself."""

from collections.abc import Sequence

from analysis.families.people.access_request import as_text, row_of
from common.kube.objects import Obj
from common.text import printable


def describe_terms(request: Obj, only: Sequence[str], duration: str | None) -> None:
    row = as_text(row_of(request))
    facts = {
        "Extends": row["follows"] and f"{row['follows']}, from the end of its time",
        "Needs": row["waitingFor"] and f"an approval from each of {row['waitingFor']}",
        "Only for": duration,
        "Only in": ", ".join(only) and f"{', '.join(only)}, with no cluster-wide role",
    }
    for label, value in facts.items():
        if value:
            print(f"{label + ':':<11}{printable(value)}", flush=True)

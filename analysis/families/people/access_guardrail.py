"""A guardrail that delegates opens a way which no path follows, so answers name it."""

from collections.abc import Iterator

from analysis.access.inventory import Inventory
from analysis.access.omissions import Omission
from common.entitlements import ref_to
from common.families.people.access_guardrail import ACCESS_GUARDRAIL
from common.kube.objects import dig


def _caveats(inventory: Inventory) -> Iterator[Omission]:
    for guardrail in inventory.view.objects(ACCESS_GUARDRAIL):
        if not dig(guardrail, "spec", "enforce"):
            why = "whoever may write a ZUser where it applies can take the roles that it allows"
            yield Omission(str(ref_to(guardrail)), why)


CAVEATS = (_caveats,)

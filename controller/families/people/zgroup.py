"""Reports on a ZGroup. Its grants are made by its members' passes."""

from collections.abc import Sequence

from common.families.people.grants import MEMBERS, grants_in, group_key_of
from common.families.people.models import ZUSER, ZGroupSpec
from common.families.people.validity import check_group
from common.families.people.zgroup import DEFINITION
from common.findings import InvalidObjectError
from common.text import count
from controller.families.people import references
from controller.runtime.outcome import Outcome, done
from controller.runtime.reconciler import Reconciler, Run, Watch


class ZGroupReconciler(Reconciler):
    name = "zgroup"
    definition = DEFINITION

    def watches(self) -> Sequence[Watch]:
        members = Watch(
            ZUSER,
            lambda _, user: filter(None, [group_key_of(user)]),
            when=lambda old, new: group_key_of(old) != group_key_of(new),
            # Enrolling a thousand people should not write the count a thousand times.
            delay=0.25,
        )
        return [members, *references.GROUPS.watches()]

    def reconcile(self, run: Run[ZGroupSpec]) -> Outcome:
        members = run.status["members"] = len(run.view.find_keys(MEMBERS, str(run.key)))
        if faults := list(check_group(run.spec)):
            raise InvalidObjectError(faults)
        grants = list(grants_in(run.spec, run.key.namespace, run.view))
        absent = references.absent_namespaces(grants, run.view)
        return references.report_missing(grants, absent, run.view) or done(
            "Reconciled", count(members, "member")
        )


RECONCILERS = (ZGroupReconciler,)

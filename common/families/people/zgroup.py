"""ZGroup: grants that several people share."""

from common.definition import READY_COLUMNS, Column, Definition, Health
from common.families.people.models import ZGROUP, ZGroupSpec, ZGroupStatus
from common.settings import Family

DEFINITION = Definition(
    kind=ZGROUP,
    family=Family.ZUSER,
    description="Roles and image pull secrets that each ZUser in the group receives.",
    page="zuser.md",
    spec=ZGroupSpec,
    status=ZGroupStatus,
    self_service=True,
    health=Health.KSTATUS,
    columns=(*READY_COLUMNS, Column("Members", ".status.members", "integer")),
)
DEFINITIONS = (DEFINITION,)

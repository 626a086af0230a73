"""IRSASetup: how AWS comes to trust the cluster's tokens."""

from common.definition import READY_COLUMNS, Column, Definition, Health, Sealing
from common.families.aws.models import IRSA_SETUP, IRSASetupSpec, IRSASetupStatus
from common.settings import Family

DEFINITION = Definition(
    kind=IRSA_SETUP,
    family=Family.IRSA,
    description="Makes AWS trust the cluster's ServiceAccount tokens. A cluster has one.",
    page="irsasetup.md",
    spec=IRSASetupSpec,
    sealing=Sealing.OPTIONAL,
    status=IRSASetupStatus,
    health=Health.KSTATUS,
    is_shared=True,
    columns=(
        *READY_COLUMNS,
        Column("Mode", ".spec.mode"),
        Column("Account", ".status.account"),
        Column("Issuer", ".status.issuer", wide=True),
    ),
)
DEFINITIONS = (DEFINITION,)

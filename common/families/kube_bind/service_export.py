"""APIServiceExport, and the two kinds of schema that it resolves through."""

from common.definition import Definition, Provenance
from common.families.kube_bind.models import (
    BOUND_SCHEMA,
    RESOURCE_SCHEMA,
    SERVICE_EXPORT,
    AgentStatus,
    ExportSpec,
    SchemaSpec,
)
from common.settings import Family

EXPORT = Definition(
    kind=SERVICE_EXPORT,
    family=Family.KUBE_BIND,
    description="Resources that are exported to the consumer of this namespace.",
    page="clusterbinding.md",
    spec=ExportSpec,
    status=AgentStatus,
    provenance=Provenance.OPTIONAL,
)
SCHEMAS = (
    Definition(
        kind=BOUND_SCHEMA,
        family=Family.KUBE_BIND,
        description="A resource that exports in this namespace can name by group and resource.",
        page="clusterbinding.md",
        spec=SchemaSpec,
        status=AgentStatus,
        provenance=Provenance.OPTIONAL,
    ),
    Definition(
        kind=RESOURCE_SCHEMA,
        family=Family.KUBE_BIND,
        description="A resource that exports in any namespace can name.",
        page="clusterbinding.md",
        spec=SchemaSpec,
        provenance=Provenance.OPTIONAL,
    ),
)
DEFINITIONS = (EXPORT, *SCHEMAS)

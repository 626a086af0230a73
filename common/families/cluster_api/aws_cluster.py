"""The two kinds that name an AWS identity. Our CRDs only stand in."""

from common.definition import Column
from common.families.cluster_api.aws_identity import stand_in
from common.families.cluster_api.models import AWS_CLUSTER, AWS_CONTROL_PLANE, AWSClusterSpec

_IDENTITY = Column("Identity", ".spec.identityRef.name")

PLAIN = stand_in(AWS_CLUSTER, AWSClusterSpec, _IDENTITY)
MANAGED = stand_in(AWS_CONTROL_PLANE, AWSClusterSpec, _IDENTITY)
DEFINITIONS = (PLAIN, MANAGED)

"""IRSA and IRSASetup. Without `cleanup`, what is left depends on history by design."""

from datetime import timedelta
from functools import partial

from common.families.aws.models import IRSA, IRSA_SETUP
from common.settings import Switch
from tests.support.irsa import S3_READ, SQS_READ, account, document, eks_setup, hosted_setup, irsa
from tests.support.scenarios.parts import maybe, namespace, running, some
from tests.support.snapshot import EKS
from tests.support.world import Scenario

HOME, STAGING, DEV = "apps", "apps-staging", "apps-dev"
_BOUNDARY = "arn:aws:iam::aws:policy/PowerUserAccess"
_INLINE = {"read": document("s3:GetObject"), "send": document("sqs:SendMessage")}
# moto, unlike IAM, shows each write at once.
_SHORTER = {
    f"controller.families.aws.{module}.SETTLING": timedelta(seconds=0.2)
    for module in ("irsa_aws", "irsa_keeper")
}


def _any_irsa(name, rng):
    role = maybe(
        rng,
        description=["one", "another"],
        maxSessionDuration=[3600, 7200],
        permissionsBoundary=[_BOUNDARY],
        tags=[{"team": "a"}, {"team": "b", "cost": "c"}],
    )
    return irsa(
        name,
        HOME,
        role=role,
        accounts=some(rng, [HOME, STAGING, DEV, "nowhere"]),
        policies=some(rng, [S3_READ, SQS_READ]),
        inlinePolicies={each: rng.choice(list(_INLINE.values())) for each in some(rng, _INLINE)},
    )


ROLES = Scenario(
    name="irsa",
    settings=running(Switch.IRSA, aws_rate=1000),
    kinds=[IRSA, IRSA_SETUP],
    given=[*map(namespace, (HOME, STAGING, DEV)), account("app", STAGING), eks_setup()],
    created=[
        irsa(
            "app",
            HOME,
            role={"tags": {"team": "a"}},
            accounts=[HOME, STAGING],
            inlinePolicies={"read": _INLINE["read"]},
        )
    ],
    changed=[
        irsa(
            "app",
            HOME,
            role={"tags": {"cost": "c"}, "description": "new", "permissionsBoundary": _BOUNDARY},
            accounts=[STAGING, DEV],
            policies=[SQS_READ],
            inlinePolicies={"send": _INLINE["send"]},
        )
    ],
    made={"IAMRole": 1, "ServiceAccount": 1, "ConfigMap": 1},
    edits=[partial(_any_irsa, "app"), partial(_any_irsa, "batch")],
    uses_aws=True,
    constants=_SHORTER,
)

_reaching = partial(irsa, "app", HOME, additionalServiceAccounts=[{"name": "migrate"}])
_DENY = {"never": document("iam:*", effect="Deny")}


def _any_reach(rng):
    return _reaching(
        credentials=rng.choice([["WebIdentity"], ["PodIdentity"], ["WebIdentity", "PodIdentity"]]),
        additionalServiceAccounts=[{"name": each} for each in some(rng, ["migrate", "backup"])],
        policies=some(rng, [S3_READ, SQS_READ]),
    )


POD_IDENTITY = Scenario(
    name="pod-identity",
    settings=running(Switch.IRSA, aws_rate=1000),
    kinds=[IRSA, IRSA_SETUP],
    given=[namespace(HOME)],
    created=[
        eks_setup(eks=EKS, createProvider=True, cleanup=True),
        _reaching(credentials=["WebIdentity", "PodIdentity"], inlinePolicies=_DENY),
    ],
    changed=[
        eks_setup(eks=EKS, createProvider=True, cleanup=True),
        _reaching(
            credentials=["PodIdentity"],
            additionalServiceAccounts=[{"name": "backup"}],
            revokeSessionsBefore="2001-01-01T00:00:00Z",
        ),
    ],
    made={"IAMRole": 1, "Association": 2, "Provider": 1},
    # Deleting the setup would wait for the IRSA.
    first=[eks_setup(eks=EKS)],
    edits=[_any_reach],
    uses_aws=True,
    constants=_SHORTER,
)

_hosted = partial(hosted_setup, "issuer-of-the-sweep", cleanup=True)

ISSUER = Scenario(
    name="irsasetup",
    settings=running(Switch.IRSA, aws_rate=1000),
    kinds=[IRSA, IRSA_SETUP],
    given=[namespace(HOME)],
    created=[_hosted()],
    changed=[_hosted(generateSigningKey=True), irsa("app", HOME)],
    made={"Bucket": 1, "Provider": 1},
    # A generated key is kept once it exists, since the API server may be signing with it.
    edits=[lambda _: _hosted()],
    uses_aws=True,
    constants=_SHORTER,
)

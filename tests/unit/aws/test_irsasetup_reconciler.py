"""What an IRSASetup reports once its bucket is published."""

from unittest.mock import Mock

from common.iam.arns import Provider
from common.settings import ControllerSettings
from common.times import now
from controller.families.aws import irsasetup
from controller.families.aws.irsa_aws import SETTLING
from tests.support.irsa import ACCOUNT, EKS_ISSUER, hosted_setup


def test_a_hidden_bucket_stalls_once_its_policy_has_had_time_to_hold(monkeypatch):
    def outcome(changes, hidden):
        bucket = Mock(publish=lambda _: changes, hidden_object=lambda _: hidden)
        return reconciler._publish(run, bucket, Provider("aws", ACCOUNT, EKS_ISSUER), {})

    for name in ("aws_of", "providers"):
        monkeypatch.setattr(irsasetup, name, Mock())
    reconciler = irsasetup.IRSASetupReconciler(ControllerSettings(cluster_id="a"))
    run = Mock(obj=hosted_setup("issuer"), now=now())
    assert outcome(["Opened"], "keys.json").reason == "Publishing"
    assert outcome([], "keys.json").reason == "Publishing"
    run.now = now() + SETTLING
    hidden = outcome([], "keys.json")
    assert (hidden.reason, hidden.failed) == ("IssuerNotPublic", True)
    assert hidden.again_at
    assert outcome([], None).ready

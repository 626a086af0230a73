"""The pure parts of the AWS edge, and what its client promises of every call."""

import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from common.families.aws.issuers import issuer_of
from common.families.aws.models import Bucket, IRSASetupSpec
from common.iam import documents
from common.iam.arns import Provider
from common.kube.objects import Key
from common.model import parse_spec
from controller.families.aws.services import oidc
from controller.families.aws.services.buckets import IssuerBucket
from controller.families.aws.services.client import Identity, Service
from controller.families.aws.services.errors import AwsError, NotOursError
from controller.families.aws.services.tags import Mark
from tests.support.aws_proxy import AwsProxy, error
from tests.support.irsa import ACCOUNT, EKS_ISSUER, eks_setup, hosted_setup

ROOT = Path(__file__).parents[3]
PROVIDER = Provider("aws", ACCOUNT, EKS_ISSUER)
A = Key("a", "app")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ({"Action": ["s3:Get*"], "Sid": ""}, {"Action": "S3:get*"}, True),
        ({"Resource": ["a", "b"]}, {"Resource": ["b", "a", "a"]}, True),
        ({"Statement": [{"Effect": "Deny"}]}, {"Statement": {"Effect": "Deny"}}, True),
        ({"Bool": {"k": True}, "N": [1]}, {"N": "1", "Bool": {"k": ["true"]}}, True),
        ({"Principal": "*"}, {"Principal": {"AWS": ["*"]}}, True),
        ({"AWS": ACCOUNT}, {"AWS": f"arn:aws:iam::{ACCOUNT}:root"}, True),
        ({"Resource": "a"}, {"Resource": "A"}, False),
        ({"Resource": ["a", "b"]}, {"Resource": "a"}, False),
        ({"Action": "a"}, {"NotAction": "a"}, False),
        ({"Action": "a"}, None, False),
    ],
)
def test_documents_are_compared_by_meaning(one, other, same):
    assert documents.same_meaning(one, other) == same


@pytest.mark.parametrize(
    ("setup", "cluster", "issuer"),
    [
        (eks_setup(provider=f"https://{EKS_ISSUER}/"), "", EKS_ISSUER),
        (eks_setup(provider=PROVIDER.arn), "", EKS_ISSUER),
        (hosted_setup("b"), "https://kubernetes.default.svc", "s3.eu-west-1.amazonaws.com/b"),
        (hosted_setup("b"), "https://s3-eu-west-1.amazonaws.com/b", "s3-eu-west-1.amazonaws.com/b"),
        (
            hosted_setup("b"),
            "https://s3-eu-west-1.amazonaws.com/bb",
            "s3.eu-west-1.amazonaws.com/b",
        ),
        (hosted_setup("b"), "https://b.s3.amazonaws.com/", "b.s3.amazonaws.com/"),
        (hosted_setup("b", "us-gov-west-1"), "", "s3.us-gov-west-1.amazonaws.com/b"),
    ],
)
def test_the_issuer_keeps_the_clusters_own_spelling(setup, cluster, issuer):
    assert issuer_of(parse_spec(IRSASetupSpec, setup), cluster) == issuer


@pytest.mark.parametrize("data", [{}, {"ssh-publickey": "a"}, {"ssh-publickey": "anVuaw=="}])
def test_a_secret_without_a_usable_key_gives_none(data):
    assert oidc.public_key_in(data) is None


def test_the_issuers_objects_avoid_a_buckets_kms_key_and_a_401_is_not_public():
    s3 = Mock(**{"find.return_value": None})
    aws = Mock(**{"s3.return_value": s3, "identity.return_value": Identity("aws", ACCOUNT)})
    address = Bucket.model_validate({"region": "eu-west-1", "bucketName": "theirs"})
    bucket = IssuerBucket(aws, address, Mark("cluster", A))
    aws.public_s3.return_value.call.side_effect = AwsError("refused", "401")
    with pytest.raises(NotOursError, match=r"openid-configuration \(401\)"):
        list(bucket.publish(oidc.issuer_documents("https://example.com", [])))
    assert [call.kwargs["ServerSideEncryption"] for call in s3.call.mock_calls] == ["AES256"] * 2


@pytest.fixture
def aws(monkeypatch):
    with AwsProxy(moto_url=None) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        yield proxy


def test_a_write_is_fenced_at_each_attempt_and_a_read_is_not(aws):
    class DeposedError(Exception):
        pass

    def fence():
        if aws.calls:
            raise DeposedError

    def answer(call, _):
        return error("Throttling") if call.is_write else error("NoSuchEntity", 404)

    iam = Service("iam", fence)
    with aws.injecting(answer):
        with pytest.raises(DeposedError):
            iam.call("delete_role", RoleName="r")
        assert iam.find("get_role", "NoSuchEntity", RoleName="r") is None
    assert aws.actions("r") == ["DeleteRole", "GetRole"]


def test_an_error_is_one_line_without_the_access_key(aws):
    refusal = error("AccessDenied", 403, "no\nfor AKIA" + "X" * 16)
    with aws.injecting(lambda *_: refusal), pytest.raises(AwsError) as raised:
        Service("iam", lambda: None).call("get_role", RoleName="r")
    assert str(raised.value) == "iam:GetRole failed with AccessDenied: no\\nfor <access key>"


def test_boto3_is_not_loaded_until_aws_is_called():
    script = "import sys, controller.main; sys.exit('botocore' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == 0

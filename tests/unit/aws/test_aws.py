"""The pure parts of the AWS edge, and what its client promises of every call."""

import json
import re
import subprocess
import sys
from dataclasses import replace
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
from controller.families.aws.services.errors import AwsError
from controller.families.aws.services.role_plan import Role, Stage, plan
from controller.families.aws.services.tags import Mark
from tests.support.aws_proxy import AwsProxy, error
from tests.support.irsa import ACCOUNT, EKS_ISSUER, document, eks_setup, hosted_setup

ROOT = Path(__file__).parents[3]
PROVIDER = Provider("aws", ACCOUNT, EKS_ISSUER)
A, B, C = (Key(namespace, "app") for namespace in "abc")


def role(*accounts, **fields):
    return Role(name="r", trust=documents.trust_policy(PROVIDER, accounts), **fields)


def steps(actual, *accounts, **fields):
    changes = plan(actual, role(*accounts, **fields), PROVIDER, accounts)
    return [(change.stage, change.operation) for change in changes]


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


def test_access_is_taken_first_and_newcomers_are_trusted_last():
    actual = role(A, B, managed=["admin"], boundary="loose", inline={"no": document(effect="Deny")})
    assert steps(actual, B, C, managed=["read"], boundary="tight") == [
        (Stage.REVOKE, "update_assume_role_policy"),
        (Stage.REVOKE, "detach_role_policy"),
        (Stage.LIMIT, "put_role_permissions_boundary"),
        (Stage.LIMIT, "delete_role_policy"),
        (Stage.GRANT, "attach_role_policy"),
        (Stage.GRANT, "update_assume_role_policy"),
    ]


def test_a_policy_that_iam_spells_in_another_case_costs_no_write():
    stored = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
    actual = role(A, managed=[stored], boundary=stored)
    assert steps(actual, A, managed=[stored.lower()], boundary=stored.lower()) == []


def test_an_edited_policy_goes_before_the_boundary_that_capped_it():
    wide, narrow = ({"p": document(action)} for action in ("*", "s3:GetObject"))
    assert steps(role(A, inline=wide), A, inline=narrow) == [(Stage.GRANT, "put_role_policy")]
    assert steps(role(A, inline=wide, boundary="cap"), A, inline=narrow) == [
        (Stage.REVOKE, "delete_role_policy"),
        (Stage.LIMIT, "delete_role_permissions_boundary"),
        (Stage.GRANT, "put_role_policy"),
    ]


def test_a_statement_for_each_namespace_is_merged_with_no_gap_in_access():
    statements = [role(each).trust["Statement"][0] for each in (A, B)]
    theirs = replace(role(), trust={"Version": documents.VERSION, "Statement": statements})
    [change] = plan(theirs, role(A, B), PROVIDER, [A, B])
    assert json.loads(change.parameters["PolicyDocument"]) == role(A, B).trust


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


def test_the_issuers_objects_do_not_fall_under_a_buckets_kms_key():
    s3 = Mock(**{"find.return_value": None})
    aws = Mock(**{"s3.return_value": s3, "identity.return_value": Identity("aws", ACCOUNT)})
    address = Bucket.model_validate({"region": "eu-west-1", "bucketName": "theirs"})
    bucket = IssuerBucket(aws, address, Mark("cluster", A))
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


def test_the_documented_policy_allows_each_call_and_little_else():
    import botocore.session

    text = (ROOT / "docs/aws-permissions.md").read_text()
    blocks = re.findall(r"```json\n(.*?)```", text, re.DOTALL)[:2]
    statements = [each for block in blocks for each in json.loads(block)["Statement"]]
    allowed = {action for each in statements for action in documents.as_list(each["Action"])}
    source = "".join(
        path.read_text() for path in (ROOT / "controller/families/aws/services").glob("*.py")
    )
    quoted = set(re.findall(r'"([a-z]+(?:_[a-z]+)+)"', source))
    called = {
        f"{service}:{operation}"
        for service in ("iam", "s3")
        for operation in botocore.session.get_session().get_service_model(service).operation_names
        if botocore.xform_name(operation) in quoted
    }
    under_other_names = {
        "s3:HeadBucket": "s3:ListBucket",
        "s3:GetPublicAccessBlock": "s3:GetBucketPublicAccessBlock",
        "s3:PutPublicAccessBlock": "s3:PutBucketPublicAccessBlock",
    }
    implied_by_parameters = {"iam:TagOpenIDConnectProvider", "s3:TagResource", "s3:PutObjectAcl"}
    assert allowed == {under_other_names.get(each, each) for each in called} | implied_by_parameters

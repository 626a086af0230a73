"""A policy reaches IAM as it was written, or its mistake is explained at apply."""

import json

import pytest
from moto.iam.aws_managed_policies import aws_managed_policies_data

from common.iam import advice
from common.iam.grammar import check_document
from tests.support.irsa import document, eks_setup, irsa
from tests.support.rules import refusals, warnings


def inline(policy, **spec):
    return irsa(inlinePolicies={"p": policy}, **spec)


def statement(**fields):
    whole = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*", **fields}
    return {"Version": "2012-10-17", "Statement": [{k: v for k, v in whole.items() if v}]}


REPEATED = """{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*",
  "Resource": "*", "Condition": {"StringEquals": {"a:b": "c"}, "StringEquals": {"d:e": "f"}}}]}"""


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        (inline(statement(Condition={"StringEqual": {"aws:SourceVpc": "a"}})), '"StringEquals"?'),
        (inline(statement(Resource="s3://bucket/*")), "Resource"),
        (inline(REPEATED), 'the key "StringEquals" is repeated'),
        (inline('{"Version": "2012-10-17",\n "Statement": [{} {}]}'), "line 2, column 19"),
        (irsa(role={"path": "/aws-service-role/"}), "is reserved"),
    ],
)
def test_what_iam_would_refuse_or_misread_is_refused(manifest, said):
    assert said in " ".join(refusals(manifest))


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        (inline(document("s3:GetObjcet")), 'did you mean "s3:GetObject"?'),
        (inline(document("sq:SendMessage")), "sqs"),
        (inline(document("s3:Fetch*")), "s3:Fetch*"),
        (inline(document("*")), "[aws-admin]"),
        (inline(document("IAM:attach*policy")), "iam:Attach"),
        (inline(statement(Action=None, NotAction="s3:*")), "iam:"),
        (
            inline({"Statement": statement(Resource="arn:aws:s3:::${aws:userid}")["Statement"]}),
            "Version",
        ),
        (irsa(policies=["AmazonEBSCSIDriverPolicy"]), "service-role/AmazonEBSCSIDriverPolicy"),
        (irsa(policies=["IAMFullAccess"]), "IAMFullAccess"),
    ],
)
def test_what_the_data_doubts_is_only_warned_of(manifest, said):
    assert not refusals(manifest)
    assert said in " ".join(warnings(manifest, world=[eks_setup()]))


@pytest.fixture(scope="module")
def managed():
    return json.loads(aws_managed_policies_data)


def test_no_policy_that_aws_manages_is_refused(managed):
    refused = {
        n: f for n, each in managed.items() if (f := [*check_document("p", each["Document"])])
    }
    assert len(managed) > 1000
    assert not refused


@pytest.mark.parametrize(
    "name",
    [
        "AmazonEBSCSIDriverPolicy",
        "AmazonEFSCSIDriverPolicy",
        "AmazonEKS_CNI_Policy",
        "AmazonEKSLoadBalancingPolicy",
        "AWSXrayWriteOnlyAccess",
    ],
)
def test_an_add_ons_policy_has_nothing_unknown(managed, name):
    codes = {each.code for each in advice.about_document("p", managed[name]["Document"])}
    assert not any("unknown" in each for each in codes)


def test_an_action_that_is_like_no_known_one_may_be_newer_than_our_list():
    statement = {"Effect": "Allow", "Action": "cloudwatch:PutFutureRecords", "Resource": "*"}
    [finding] = advice.about_document("p", {"Version": "2012-10-17", "Statement": [statement]})
    assert (finding.refuses, "newer" in finding.fix) == (False, True)

"""A role's life, with moto enforcing the actions of the documented policy."""

import json
import re

import urllib3

from tests.support.iam_roles import BOUNDARY
from tests.support.irsa import SQS_READ, Iam, document, eks_setup, irsa, set_up
from tests.support.kubectl import condition
from tests.support.manifests import CHECKOUT


def documented_actions():
    page = (CHECKOUT / "docs/aws-permissions.md").read_text()
    return re.findall(r'"(iam:[A-Z]\w+)"', re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])


def test_the_documented_actions_suffice_and_one_fewer_does_not(new_sandbox):
    sandbox = new_sandbox(start_controller=False)
    iam, kubectl = Iam(sandbox.aws("iam")), sandbox.kubectl.within("default")

    def enforce(is_on):
        after = b"0" if is_on else b"inf"
        urllib3.request("POST", f"{sandbox.moto_url}/moto-api/reset-auth", body=after)

    def allow(actions):
        enforce(False)
        # moto evaluates no conditions, and asks a permission for GetCallerIdentity too.
        text = json.dumps(document(*actions, "sts:GetCallerIdentity"))
        iam.put_user_policy(UserName="controller", PolicyName="least", PolicyDocument=text)
        enforce(True)

    iam.create_user(UserName="controller")
    key = iam.create_access_key(UserName="controller")["AccessKey"]
    env = {"AWS_ACCESS_KEY_ID": key["AccessKeyId"], "AWS_SECRET_ACCESS_KEY": key["SecretAccessKey"]}
    allow(set(documented_actions()) - {"iam:AttachRolePolicy"})
    sandbox.controller.restart(env=env)
    first = {"name": "app", "tags": {"a": "b"}, "permissionsBoundary": BOUNDARY}
    with set_up(sandbox, eks_setup()):
        kubectl.apply(irsa(role=first, inlinePolicies={"p": document("sqs:SendMessage")}))
        refused = condition(kubectl.wait_reason("irsa", "app", "IRSAFailedRoleUpdate"))
        assert "iam:AttachRolePolicy failed with AccessDenied" in refused["message"]

        allow(documented_actions())
        kubectl.wait_ready("irsa", "app")
        second = {"name": "app", "tags": {"c": "d"}, "description": "new"}
        kubectl.apply(irsa(role=second, policies=[SQS_READ], accounts=["default", "kube-public"]))
        kubectl.wait_ready("irsa", "app")
        kubectl.delete("irsa", "app")
    enforce(False)
    assert iam.role("app") is None

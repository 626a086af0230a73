"""Pods get their role from the real admission chain, however soon they follow their account."""

import pytest

from common import catalog
from common.families.aws.models import IRSA
from common.kube.connect import connect
from tests.support.audit import WEBHOOK
from tests.support.irsa import ACCOUNT, account, eks_setup, env_of, irsa, pod, set_up
from tests.support.waiting import eventually

ARN = f"arn:aws:iam::{ACCOUNT}:role/by-hand"


@pytest.fixture(scope="module")
def create(sandbox):
    """Creates over one open connection, since starting kubectl would give the caches time."""
    client = connect(sandbox.kubeconfig).client
    return lambda obj: client.create(catalog.find_kind(obj["apiVersion"], obj["kind"]), obj)


def role_in(admitted):
    return env_of(admitted["spec"]["containers"][0]).get("AWS_ROLE_ARN")


def test_a_pod_right_after_its_account_is_injected_every_time(create, namespace):
    for name in (f"app-{number}" for number in range(100)):
        create(account(name, namespace, role_arn=ARN))
        assert role_in(create(pod(name, namespace, account=name))) == ARN


def test_a_pod_right_after_its_irsa_is_injected_every_time(sandbox, create, namespace):
    names = [f"app-{number}" for number in range(100)]
    # Half of the accounts are old by the time they are used, and half are brand new.
    for name in names[50:]:
        create(account(name, namespace))
    with set_up(sandbox, eks_setup()), sandbox.stopped(sandbox.controller):
        for name in names:
            if name not in names[50:]:
                create(account(name, namespace))
            create(irsa(name, namespace, role=f"{namespace}-{name}"))
            admitted = create(pod(name, namespace, account=name))
            assert role_in(admitted) == f"arn:aws:iam::{ACCOUNT}:role/{namespace}-{name}"
        sandbox.kubectl("delete", "--raw", IRSA.path(namespace))


def test_a_second_admission_changes_nothing(kubectl):
    kubectl.apply(account(role_arn=ARN, token_expiration="3600"))
    once = kubectl.dry_run(pod(initContainers=[{"name": "init", "image": "init"}]))["spec"]
    assert env_of(once["initContainers"][0])["AWS_ROLE_ARN"] == ARN
    token = {"audience": "sts.amazonaws.com", "expirationSeconds": 3600, "path": "token"}
    assert once["volumes"][0]["projected"]["sources"] == [{"serviceAccountToken": token}]
    assert kubectl.dry_run(pod(**once))["spec"] == once


def test_kube_system_is_covered_and_our_own_namespace_is_not(sandbox, namespace):
    restricted = {
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "runAsNonRoot": True,
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    containers = [{"name": "web", "image": "web", "securityContext": restricted}]
    for where, expected in ("kube-system", ARN), ("grantkeeper-system", None):
        kubectl = sandbox.kubectl.within(where)
        kubectl.apply(account(namespace, role_arn=ARN))
        assert role_in(kubectl.dry_run(pod(account=namespace, containers=containers))) == expected
        kubectl.delete("sa", namespace)


def test_a_pod_that_needs_no_role_costs_no_request(sandbox, kubectl, namespace):
    kubectl.apply(account())

    def answered_from_the_cache():
        recording = sandbox.record()
        assert role_in(kubectl.dry_run(pod())) is None
        return not recording.requests(WEBHOOK, namespace=namespace)

    eventually(answered_from_the_cache)


def test_the_arguments_of_amazons_deployment_work(sandbox, kubectl):
    arguments = (
        *("--in-cluster=false", "--service-name=pod-identity-webhook", "--logtostderr"),
        *("--annotation-prefix=eks.amazonaws.com", "--token-audience=example"),
        "--sts-regional-endpoint=true",
    )
    with sandbox.reconfigured(sandbox.webhook, *arguments):
        assert "--service-name has no effect here" in sandbox.webhook.log()
        sandbox.wait_until_webhook_is_called()
        kubectl.create(account(role_arn=ARN))
        spec = kubectl.dry_run(pod())["spec"]
    sandbox.wait_until_webhook_is_called()
    assert env_of(spec["containers"][0])["AWS_STS_REGIONAL_ENDPOINTS"] == "regional"
    [source] = spec["volumes"][0]["projected"]["sources"]
    assert source["serviceAccountToken"]["audience"] == "example"

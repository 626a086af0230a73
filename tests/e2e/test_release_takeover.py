"""Today's pair and commands, on what each release stored for its examples."""

import re

import pytest

from devtools.sandbox import installation
from tests.release import blanks, stored, stored_aws, surface
from tests.release.promises import RELEASES, broken, recorded
from tests.release.takeover import Takeover
from tests.support.kubectl import condition
from tests.support.manifests import CHECKOUT
from tests.support.waiting import eventually

pytestmark = pytest.mark.parametrize("release", RELEASES)


def test_commands_on_files_keep_their_exit_codes_and_keys(release):
    calls = recorded(release, "calls-on-files")
    assert broken(calls, {line: surface.TODAY.call(line) for line in calls}) == []


def test_the_pair_takes_over_what_was_stored_and_serves_as_before(release, new_sandbox):
    cluster = restored(release, new_sandbox)
    takeover = Takeover(cluster)
    assert takeover.objects.keys() == recorded(release, "objects").keys()
    cluster.controller.start(wait=False)
    cluster.webhook.start()
    cluster.wait_until_webhook_is_called()
    takeover.assert_nothing_was_replaced()
    assert_serves_as_recorded(release, cluster)
    takeover.assert_it_can_all_be_revoked()


def test_seals_can_be_required_of_what_was_stored_without_them(release, new_sandbox):
    flags = ["--require-seals"]
    cluster = restored(release, new_sandbox, controller_args=flags, webhook_args=flags)
    takeover, shop = Takeover(cluster), cluster.kubectl.within("shop")
    cluster.controller.start(wait=False)
    cluster.webhook.start()
    cluster.wait_until_webhook_is_called()
    shop.wait_condition("zuser", "ci", "Sealed", "False", "NotSealed")
    takeover.assert_access_is_as_it_was()

    page = (CHECKOUT / "docs" / "seals.md").read_text()
    [renewal] = re.findall(r"```sh\nkubectl (annotate .*?)```", page, re.DOTALL)
    cluster.kubectl(*renewal.replace("\\\n", "").split())
    resources = ("irsasetups,zgroups,zusers,irsas", "--all-namespaces")
    eventually(lambda: not any(condition(e, "Sealed") for e in cluster.kubectl.items(*resources)))
    takeover.assert_access_is_as_it_was()
    shop.patch("zuser", "ci", {"spec": {"clusterRoles": ["view"]}})
    eventually(lambda: shop.as_account("ci").can_i("list", "namespaces"))


def restored(release, new_sandbox, **options):
    """A cluster with today's manifests and the release's state, in which the pair has not run."""
    aws = recorded(release, "aws")
    [provider] = aws["providers"].values()
    cluster = new_sandbox(
        apiserver_args=[f"--service-account-issuer={provider['Url']}"],
        start_webhook=False,
        start_controller=False,
        **options,
    )
    kubectl = cluster.kubectl
    configurations = installation.configurations(kubectl)
    kubectl.delete(",".join(each["kind"] for each in configurations), "grantkeeper")
    stored_aws.restore(blanks.fill(aws, kubectl), cluster.aws("iam"), cluster.aws("s3"))
    stored.restore(recorded(release, "objects"), kubectl)

    secret = kubectl.within("grantkeeper-system").get("secret", "grantkeeper-webhook-tls")
    for configuration in configurations:
        del configuration["metadata"]["resourceVersion"]
        for hook in configuration["webhooks"]:
            hook["clientConfig"]["caBundle"] = secret["data"]["ca.crt"]
    kubectl.create(*configurations, flags=("--field-manager=install",))
    return cluster


def assert_serves_as_recorded(release, cluster):
    calls = recorded(release, "calls-on-the-examples")
    assert broken(calls, {line: surface.TODAY.call(line, cluster.env) for line in calls}) == []

    urls = {"webhook": cluster.webhook.metrics_url, "controller": cluster.controller.metrics_url}
    hook = installation.configurations(cluster.kubectl)[0]["webhooks"][0]
    routes = surface.routes(cluster.webhook.port, hook["clientConfig"]["caBundle"], urls)
    assert broken(recorded(release, "routes"), routes) == []
    metrics = {part: surface.metrics(url) for part, url in urls.items()}
    assert broken(recorded(release, "metrics"), metrics) == []

import base64

import pytest
import yaml

from controller.fleet.kubeconfig import KubeconfigError, kubeconfig_in

TOKEN = "s3cret-t0ken"
SERVER = "https://127.0.0.1:6443"


def holding(text):
    return {"data": {"kubeconfig": base64.b64encode(text.encode()).decode()}}


def secret(cluster=(), user=(), **document):
    usual = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "a", "user": "u"}}],
        "clusters": [{"name": "a", "cluster": {"server": SERVER, **dict(cluster)}}],
        "users": [{"name": "u", "user": {"token": TOKEN, **dict(user)}}],
    }
    return holding(yaml.safe_dump(usual | document))


def test_only_the_address_and_the_credentials_are_passed_on():
    cluster = {"extensions": [{"name": "x"}], "insecure-skip-tls-verify": False}
    found = kubeconfig_in(secret(cluster, preferences={"colors": True}))
    assert found.cluster.model_dump(exclude_defaults=True) == {"server": SERVER}
    assert found.user.model_dump(exclude_defaults=True) == {"token": TOKEN}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (secret(user={"exec": {"command": "true"}}), "user.exec runs a plugin"),
        (secret(user={"auth-provider": {"name": "oidc"}}), "auth-provider runs a plugin"),
        (secret(user={"tokenFile": "token"}), "tokenFile names a file"),
        (secret(user={"client-key": "key"}), "client-key names a file"),
        (secret(user={"client-certificate": "crt"}), "client-certificate names a file"),
        (secret({"certificate-authority": "ca"}), "certificate-authority names a file"),
        (secret({"insecure-skip-tls-verify": True}), "would trust any server"),
        (secret(user={"as": "someone"}), "user.as is not supported"),
        (secret(user={TOKEN: "x"}), "user.<other> is not supported"),
        (secret(user={"token": [TOKEN]}), "user.token is not supported"),
        (secret(user={"token": f"{TOKEN}\n"}), "line break"),
        (secret(user={"token": ""}), "no token or client certificate"),
        (secret({"server": "http://127.0.0.1"}), "https://"),
        (secret({"server": f"https://me:{TOKEN}@127.0.0.1"}), "https://"),
        (secret(user={"client-key-data": "abcde"}), "client-key-data: it is not base64"),
        (secret(users="none"), "leads to no user"),
        (secret(contexts=[None, {"name": "c"}]), "leads to no context"),
        (holding(f"token: [{TOKEN}"), "does not hold a kubeconfig"),
        (holding("a: 2030-13-45"), "does not hold a kubeconfig"),
        (holding(TOKEN), "does not hold a kubeconfig"),
        ({}, 'no key "kubeconfig"'),
    ],
)
def test_a_kubeconfig_that_says_more_is_refused_without_being_quoted(bad, cause):
    with pytest.raises(KubeconfigError) as caught:
        kubeconfig_in(bad)
    assert cause in str(caught.value)
    assert TOKEN not in str(caught.value)

"""Each recipe in docs/zuser.md, run as it is written there."""

import re
import subprocess
from pathlib import Path

import yaml

from tests.support.waiting import eventually
from tests.support.zelda import held, token_in, token_secret, zuser

PAGE = Path(__file__).parents[3] / "docs" / "zuser.md"


def test_each_recipe_does_what_it_says(sandbox, kubectl, namespace, tmp_path):
    section = PAGE.read_text().partition("\n## Recipes\n")[2].partition("\n## ")[0]
    recipes = dict(re.findall(r"### (.*)\n(?s:.*?)```sh\n((?s:.*?))```", section))

    def follow(title, **names):
        script = recipes.pop(title).replace("-n shop", f"-n {namespace}")
        for placeholder, name in names.items():
            script = script.replace(placeholder, name)
        done = subprocess.run(
            ["sh", "-ec", script], env=sandbox.env, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def handed_out():
        issued = sandbox.grantkeeper("kubeconfig", "ci", "-n", namespace).stdout
        return yaml.safe_load(issued)["users"][0]["user"]["token"]

    def works(token):
        return kubectl.with_token(token)("auth", "whoami", check=False).ok

    workplace = sandbox.kubectl.new_namespace()
    kubectl.apply(zuser(roles=[{"name": "view", "namespaces": [workplace]}]))
    kubectl.wait_ready("zuser", "ci")

    follow("Hand out access")
    theirs = kubectl.with_kubeconfig(tmp_path / "ci.kubeconfig")
    assert theirs("config", "view", "-o", "jsonpath={..namespace}").stdout == workplace

    # A token that was never used is not in the API server's cache, and so fails at once.
    listed = sandbox.grantkeeper("tokens", "ci", "-n", namespace, "-o", "json").json()["items"]
    assert {(each["type"], each["issuedBy"]) for each in listed} == {
        ("stored", "grantkeeper"),
        ("kubeconfig", "admin"),
    }
    lost = yaml.safe_load((tmp_path / "ci.kubeconfig").read_text())["users"][0]["user"]["token"]
    spared = handed_out()
    (lost_id,) = (each["id"] for each in listed if each["type"] == "kubeconfig")
    follow("End one kubeconfig", ID=lost_id)
    eventually(lambda: not works(lost))
    assert works(spared)

    leaked = [
        token_in(token_secret(kubectl)),
        handed_out(),
        kubectl("create", "token", "ci").stdout.strip(),
    ]
    follow("Replace a leaked token")
    eventually(lambda: not any(map(works, leaked)))
    eventually(lambda: works(token_in(token_secret(kubectl))))

    follow("Stop repairs, to debug")
    assert "grantkeeper.dev/paused" in kubectl.get("zuser", "ci")["metadata"]["annotations"]
    follow("Stop a user now")
    eventually(lambda: not held(kubectl))
    assert recipes == {}

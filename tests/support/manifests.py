"""The shipped manifests, rendered as a user would render them, and the commands in their docs."""

import os
import re
import subprocess
from pathlib import Path

import yaml

from devtools.generate import chart
from devtools.sandbox import binaries
from devtools.sandbox.crds import MANIFESTS
from devtools.sandbox.kubectl import Result

CHECKOUT = Path(__file__).parents[2]


def helm_template(*values):
    """The chart's objects by kind and name."""
    rendered = chart.render(binaries.helm(), MANIFESTS / "chart", *values)
    return {each.identity: each.body for each in rendered}


def kustomize(folder, text):
    """The objects, by kind and name, of a kustomization that lies beside manifests/."""
    relative = os.path.relpath(MANIFESTS, folder)
    (folder / "kustomization.yaml").write_text(text.replace("manifests/", f"{relative}/"))
    built = subprocess.check_output([binaries.control_plane() / "kubectl", "kustomize", folder])
    objects = yaml.load_all(built, Loader=yaml.CSafeLoader)
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def documented(heading, language="sh", page="install"):
    """The code blocks of one section of a page in docs."""
    text = (CHECKOUT / "docs" / f"{page}.md").read_text()
    section = re.split(r"^#+ ", text.split(f"# {heading}\n")[1], flags=re.MULTILINE)[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)


def shell(cluster, script, *, check=True):
    """Run a script in the checkout as the cluster's admin, with helm at hand."""
    env = cluster.env | {"PATH": f"{cluster.env['PATH']}:{binaries.helm().parent}"}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=CHECKOUT, env=env, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0 or not check, done.stderr
    return Result((script,), done.returncode, done.stdout, done.stderr)

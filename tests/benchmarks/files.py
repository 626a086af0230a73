"""`grantkeeper check` on many documents."""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import yaml

from common.families.aws.models import IRSA
from common.families.people.models import ZGROUP
from common.kube.objects import new_object
from devtools.sandbox.replica import GRANTKEEPER
from tests.benchmarks.population import user
from tests.benchmarks.rig import Figure, summary


def _documents(size):
    """Each team of ten has a group, an IRSA and eight users."""
    for number in range(size // 10):
        home = f"team-{number}"
        yield new_object(ZGROUP, home, "all", spec={"roles": [{"name": "view"}]})
        yield new_object(IRSA, home, "app", spec={"iamPolicies": ["AmazonS3ReadOnlyAccess"]})
        yield from (user(home, f"user-{n}", group="all") for n in range(8))


def _seconds(path):
    started = time.perf_counter()
    subprocess.run([*GRANTKEEPER, "check", path], check=True, capture_output=True)
    return time.perf_counter() - started


def check(runs):
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for size in (1_000, 10_000):
            path = Path(folder, f"{size}.yaml")
            path.write_text(yaml.dump_all(_documents(size), Dumper=yaml.CSafeDumper))
            seconds[size] = [_seconds(path) for _ in range(runs)]
    small, large = map(statistics.median, seconds.values())
    yield Figure(
        "`check` on 10,000 documents",
        f"{summary(seconds[10_000], ' s', 1)}; 1,000 take {small:.1f} s",
        "linear, and under 10 s",
        large < 10 and large <= 10 * small,
    )

"""`check` and `import rbac` on large files."""

import statistics

import yaml

from common.families.aws.models import IRSA
from common.families.people.models import ZGROUP
from common.kube.objects import new_object
from tests.benchmarks import rig
from tests.benchmarks.population import user
from tests.benchmarks.rig import MB, Figure, summary
from tests.support.paths import large_cluster


def _documents(size):
    """Each team of ten has a group, an IRSA and eight users."""
    for number in range(size // 10):
        home = f"team-{number}"
        yield new_object(ZGROUP, home, "all", spec={"roles": [{"name": "view"}]})
        yield new_object(IRSA, home, "app", spec={"iamPolicies": ["AmazonS3ReadOnlyAccess"]})
        yield from (user(home, f"user-{n}", group="all") for n in range(8))


def as_listed(path, objects):
    """One document, as `kubectl get -o yaml` writes it."""
    listed = {"apiVersion": "v1", "kind": "List", "items": list(objects)}
    path.write_text(yaml.dump(listed, Dumper=yaml.CSafeDumper))
    return path


def check(runs):
    seconds = {}
    with rig.folder() as folder:
        for size in (1_000, 10_000):
            path = folder / f"{size}.yaml"
            path.write_text(yaml.dump_all(_documents(size), Dumper=yaml.CSafeDumper))
            seconds[size], _ = rig.command(runs, "check", path)
        listed = as_listed(folder / "list.yaml", _documents(58_000))
        (took,), peak = rig.command(1, "check", listed)
        megabytes = listed.stat().st_size / MB
    small, large = map(statistics.median, seconds.values())
    yield Figure(
        "`check` on 10,000 documents",
        f"{summary(seconds[10_000], ' s', 1)}; 1,000 take {small:.1f} s",
        "linear, and under 10 s",
        large < 10 and large <= 10 * small,
    )
    measure = f"`check` on one YAML list of {megabytes:.1f} MB"
    yield Figure(measure, f"{peak:.0f} MB, in {took:.0f} s", "300 MB", peak <= 300)


def import_rbac(runs):
    with rig.folder() as folder:
        path, groups = as_listed(folder / "all.yaml", large_cluster(2_000)), folder / "groups.yaml"
        seconds, peak = rig.command(
            runs, "import", "rbac", "-f", path, "--into=people", into=groups
        )
        assert groups.read_text().count("kind: ZGroup") > 1_000
    yield Figure(
        "`import rbac` of 20,000 bindings",
        f"{summary(seconds, ' s', 1)}, {peak:.0f} MB",
        "15 s and 400 MB",
        statistics.median(seconds) <= 15 and peak <= 400,
    )

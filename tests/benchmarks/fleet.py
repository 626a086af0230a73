"""One audit of many clusters and a large directory, beside those clusters one by one."""

import json
from random import Random

from tests.benchmarks import rig
from tests.benchmarks.rig import Figure, summary
from tests.support.fleet import aws_auth, mapped, with_role
from tests.support.paths import large_cluster

_CLUSTERS, _NAMESPACES, _PEOPLE, _GROUPS = 20, 500, 50_000, 5_000
_ROLE = "arn:aws:iam::111111111111:role/deploy-{}"


def audit(runs):
    with rig.folder() as folder:
        (folder / "fleet").mkdir()
        snapshots = [_snapshot(folder, number) for number in range(_CLUSTERS)]
        answer, together, alone, peaks = folder / "answer.json", [], [], []
        fleet = ("audit", "-f", folder / "fleet", "-ojson", "--directory")
        _, with_few = rig.command(1, *fleet, _directory(folder, _PEOPLE // 10))
        directory = _directory(folder, _PEOPLE)
        for _ in range(runs):
            alone.append(sum(rig.command(1, "audit", "-f", e, "-ojson")[0][0] for e in snapshots))
            (took,), peak = rig.command(1, *fleet, directory, into=answer)
            together.append(took)
            peaks.append(peak)
        rules = {each["rule"] for each in json.loads(answer.read_bytes())["findings"]}
        assert {"crosses-clusters", "leaver"} <= rules
    ratio = rig.median_ratio(together, alone)
    yield Figure(
        "`audit -o json` of 20 clusters of 5,000 bindings, with 50,000 people in 5,000 groups",
        f"{ratio:.2f} times: {summary(together, ' s', 1)} against {summary(alone, ' s', 1)} one by "
        f"one; {max(peaks):.0f} MB, and {with_few:.0f} MB with a tenth of the people",
        "1.5 times, and 1,500 MB",
        ratio <= 1.5 and max(peaks) <= 1500,
    )


def _snapshot(folder, number):
    """Each cluster has teams of its own, and lets in the role of a workload of the one before."""
    door = aws_auth([mapped(_ROLE.format(number - 1), "on-call")])
    objects = [*large_cluster(_NAMESPACES), door, with_role("team-1/deploy", _ROLE.format(number))]
    for subject in (each for obj in objects for each in obj.get("subjects", ())):
        if subject["kind"] == "Group" and subject["name"].startswith("team-"):
            subject["name"] = f"team-{int(subject['name'][5:]) + number * _NAMESPACES // 2}"
    listed, taken = folder / "cluster.json", folder / "fleet" / f"{number}.json"
    listed.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    rig.command(1, "snapshot", "-f", listed, "--name", f"cluster-{number}", into=taken)
    return taken


def _directory(folder, people):
    """Everyone is in five teams, and a few are in the groups that are bound everywhere."""
    random, rows = Random(0), ["user,group,status"]
    for number in range(people):
        groups = [f"team-{each}" for each in random.sample(range(_GROUPS - 4), 5)]
        groups += [random.choice(("sre", "on-call", "auditors", "platform"))] * (number % 25 == 0)
        status = "deactivated" if number % 100 == 1 else "active"
        rows += (f"user-{number},{each},{status}" for each in groups)
    path = folder / "people.csv"
    path.write_text("\n".join(rows))
    return path

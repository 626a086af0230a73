"""`audit` on a large cluster and on a large log, and its report in Chromium."""

import json
import statistics
import time

from tests.benchmarks import rig
from tests.benchmarks.files import as_listed
from tests.benchmarks.rig import Figure, note, summary
from tests.support import browser as browsers
from tests.support.paths import large_cluster

_NAMESPACES = 2_000
_SEARCHES = {"subjects": "user-1", "namespaces": "team-1", "matrix": "user-1", "findings": "team-1"}
# Until the frame after the one that shows the result.
_SEARCH = """async (text) => {
    const box = document.querySelector("input[type=search]");
    const started = performance.now();
    box.value = text;
    box.dispatchEvent(new Event("input"));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - started;
}"""


def cluster(runs):
    with rig.folder() as folder:
        report, seconds = folder / "report.html", {}
        for size in (_NAMESPACES // 10, _NAMESPACES):
            path = as_listed(folder / "cluster.yaml", large_cluster(size))
            seconds[size], peak = rig.command(runs, "audit", "-f", path, "-ohtml", into=report)
        small, large = map(statistics.median, seconds.values())
        yield Figure(
            "`audit -o html` of 20,000 bindings, 2,000 namespaces and 5,000 subjects",
            f"{summary(seconds[_NAMESPACES], ' s', 1)}, {peak:.0f} MB; "
            f"{large / small:.1f} times a tenth of it",
            "15 s, 500 MB and 12 times",
            large <= 15 and peak <= 500 and large <= 12 * small,
        )
        yield from _in_a_browser(report, runs)


def _in_a_browser(report, runs):
    if not browsers.PROGRAM:
        note("there is no chromium on PATH, so the report is not measured")
        return
    openings, searches = [], []
    with browsers.chromium() as browser:
        for _ in range(runs):
            started = time.perf_counter()
            with browsers.shown(browser, report) as page:
                page.locator(".finding").first.wait_for()
                openings.append(time.perf_counter() - started)
                for name, text in _SEARCHES.items():
                    page.click(f'nav a[href="#{name}"]')
                    page.wait_for_selector(f'nav a[href="#{name}"][aria-current]')
                    before = page.inner_text(".tally")
                    searches.append(page.evaluate(_SEARCH, text))
                    assert page.inner_text(".tally") != before
    yield Figure(
        f"That report, of {report.stat().st_size / rig.MB:.1f} MB, in Chromium",
        f"opens in {summary(openings, ' s', 1)}; filters in {summary(searches, ' ms')}",
        "3 s and 200 ms",
        max(openings) <= 3 and max(searches) <= 200,
    )


def _event(number):
    """Of the size and shape that the API server writes at the level Metadata."""
    team, resource = number % 200, ("pods", "configmaps", "services")[number % 3]
    home, name = f"team-{team}", f"object-{number}"
    moment = f"2030-01-{1 + number % 28:02}T03:04:05.{number % 10**6:06}Z"
    reason = f'RBAC: allowed by RoleBinding "grant-1/{home}" of ClusterRole "admin"'
    return {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "level": "Metadata",
        "auditID": f"{number:036}",
        "stage": "ResponseComplete",
        "requestURI": f"/api/v1/namespaces/{home}/{resource}/{name}",
        "verb": "get" if number % 7 else "patch",
        "user": {"username": f"user-{team}", "groups": ["system:authenticated"]},
        "sourceIPs": ["192.0.2.1"],
        "userAgent": "kubectl/v1.34.0 (linux/amd64)",
        "objectRef": {"resource": resource, "namespace": home, "name": name, "apiVersion": "v1"},
        "responseStatus": {"metadata": {}, "code": 200},
        "requestReceivedTimestamp": moment,
        "stageTimestamp": moment,
        "annotations": {
            "authorization.k8s.io/decision": "allow",
            "authorization.k8s.io/reason": reason,
        },
    }


def log():
    with rig.folder() as folder:
        path, answer, events = folder / "audit.log", folder / "answer.json", 0
        with path.open("w") as file:
            written = 0
            while written < 2**30:
                written += file.write(json.dumps(_event(events), separators=(",", ":")) + "\n")
                events += 1
        files = as_listed(folder / "cluster.yaml", large_cluster(200))
        arguments = ("audit", "-f", files, "--audit-log", path, "-ojson")
        (took,), peak = rig.command(1, *arguments, into=answer)
        assert any(each["used"] for each in json.loads(answer.read_text())["usage"]["items"])
    measure = f"An audit log of 1 GB, with {events:,} requests"
    yield Figure(measure, f"{peak:.0f} MB, in {took:.0f} s", "under 200 MB", peak < 200)

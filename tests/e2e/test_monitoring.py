"""The shipped alerts and dashboard, in a real Prometheus and against the servers' real metrics."""

import json
import re
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from textwrap import dedent

import pytest
import urllib3
import yaml

from devtools.sandbox import binaries
from devtools.sandbox.crds import MANIFESTS
from devtools.sandbox.ports import LOOPBACK
from devtools.sandbox.process import Process
from devtools.sandbox.waiting import answers
from tests.support.manifests import CHECKOUT
from tests.support.observe import metrics_text
from tests.support.waiting import eventually

ALERTS = MANIFESTS / "chart" / "files" / "alerts.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
PANELS = json.loads(ALERTS.with_name("dashboard.json").read_text())["panels"]
QUERIES = [panel["targets"][0]["expr"].replace("$__rate_interval", "1m") for panel in PANELS]


class Exporter(ThreadingHTTPServer):
    """Made-up series of one installation, which is in one of a few states."""

    def __init__(self, port):
        super().__init__((LOOPBACK, port), Scrape)
        self.state, self.started = "healthy", time.monotonic()

    def exposition(self, path):
        good = time.monotonic() - self.started
        sick = self.state == "sick"
        bad = 100 * good * sick
        if path == "/apiserver":
            labels = 'name="zuser.grantkeeper.dev",error_type="calling_webhook_error"'
            return f"apiserver_admission_webhook_rejection_count{{{labels}}} {bad}"
        if path == "/grantkeeper-webhook":
            expiry = time.time() + 86400 * (5 if sick else 31)
            return f"""
                grantkeeper_admission_decisions_total{{verdict="forbidden"}} {good}
                grantkeeper_admission_decisions_total{{verdict="error"}} {bad}
                controller_runtime_webhook_latency_seconds_bucket{{le="0.1"}} {good}
                controller_runtime_webhook_latency_seconds_bucket{{le="5"}} {good + bad}
                controller_runtime_webhook_latency_seconds_bucket{{le="+Inf"}} {good + bad}
                grantkeeper_certificate_expiry_timestamp_seconds{{certificate="serving"}} {expiry}
            """
        return f"""
            leader_election_master_status{{name="main"}} 1
            leader_election_master_status{{name="shard"}} {int(not sick)}
            grantkeeper_grants_withheld{{controller="zuser"}} {int(sick)}
            grantkeeper_fleet_member{{state="{"Unreachable" if sick else "Serving"}"}} 1
            grantkeeper_aws_role_quarantined{{irsa="a/b",policies="AWSDenyAll"}} {int(sick)}
            grantkeeper_break_glass_timestamp_seconds{{policy="a/b"}} {time.time() * sick}
            grantkeeper_stalled_objects{{controller="zuser"}} {int(sick)}
            controller_runtime_reconcile_total{{controller="zuser"}} {good + bad}
            controller_runtime_reconcile_errors_total{{controller="zuser"}} {bad}
            workqueue_depth{{controller="{self.state}"}} {500 * sick}
            grantkeeper_aws_requests_total{{service="iam",result="NoSuchEntity"}} {good}
            grantkeeper_aws_requests_total{{service="iam",result="AccessDenied"}} {bad}
        """


class Scrape(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(503 if self.server.state == "down" else 200)
        self.end_headers()
        self.wfile.write(f"{dedent(self.server.exposition(self.path))}\n".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def exporter(free_port):
    with Exporter(free_port()) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def prometheus(exporter, free_port, tmp_path):
    jobs = ("grantkeeper-webhook", "grantkeeper-controller", "apiserver")
    targets = {job: (exporter.server_port, f"/{job}") for job in jobs}
    with scraping(targets, free_port, tmp_path) as ask:
        yield ask


@contextmanager
def scraping(targets, free_port, tmp_path):
    """A function from a path of Prometheus's API to its answer. Each job has a port and a path."""
    config = {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "200ms"},
        "rule_files": [str(ALERTS)],
        "scrape_configs": [
            {
                "job_name": job,
                "metrics_path": path,
                "static_configs": [{"targets": [f"{LOOPBACK}:{port}"]}],
            }
            for job, (port, path) in targets.items()
        ],
    }
    (tmp_path / "prometheus.yaml").write_text(json.dumps(config))
    address = f"{LOOPBACK}:{free_port()}"
    command = [
        str(binaries.prometheus()),
        f"--config.file={tmp_path / 'prometheus.yaml'}",
        f"--storage.tsdb.path={tmp_path / 'data'}",
        f"--web.listen-address={address}",
    ]
    process = Process(
        "prometheus", tmp_path, command, {}, lambda: answers(f"http://{address}/-/ready")
    )

    def ask(path, **fields):
        answer = urllib3.request("GET", f"http://{address}/api/v1/{path}", fields=fields).json()
        assert answer["status"] == "success", answer
        return answer["data"]

    try:
        process.start()
        yield ask
    finally:
        process.kill()


def test_each_alert_is_quiet_in_health_and_raised_by_its_fault(exporter, prometheus):
    def raises(expected, *, only=True):
        alerts = prometheus("alerts")["alerts"]
        assert not [each for each in alerts if "error expanding" in str(each["annotations"])]
        raised = {each["labels"]["alertname"] for each in alerts}
        assert (raised if only else raised & expected) == expected
        return True

    for query in QUERIES:
        prometheus("query", query=query)
    scraped = "count(count_over_time(up[1m]) >= 3) == 3"
    eventually(lambda: prometheus("query", query=scraped)["result"])
    eventually(lambda: raises(set()))

    exporter.state = "sick"
    eventually(lambda: raises({rule["alert"] for rule in RULES} - {"GrantkeeperWebhookDown"}))
    exporter.state = "down"
    eventually(lambda: raises({"GrantkeeperWebhookDown"}, only=False))


def test_the_alerts_pass_promtools_rule_tests():
    promtool = shutil.which("promtool") or pytest.skip("promtool is not on PATH")
    cases = CHECKOUT / "tests" / "e2e" / "alert_cases.yaml"
    done = subprocess.run([promtool, "test", "rules", cases], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_prometheus_scrapes_both_servers(sandbox, free_port, tmp_path):
    servers = (sandbox.webhook, sandbox.controller)
    targets = {f"grantkeeper-{each.name}": (each.metrics_port, "/metrics") for each in servers}
    with scraping(targets, free_port, tmp_path) as ask:
        for query in (
            "sum(up) == 2",
            "leader_election_master_status == 1",
            "grantkeeper_certificate_expiry_timestamp_seconds > time()",
        ):
            eventually(lambda query=query: ask("query", query=query)["result"])


def test_the_servers_export_every_metric_and_label_that_is_queried(sandbox, kubectl):
    kubectl.apply("{apiVersion: zelda.io/v1alpha1, kind: ZUser, metadata: {name: seen}, spec: {}}")
    kubectl.wait_ready("zuser", "seen")
    exported = {
        "webhook": metrics_text(sandbox.webhook),
        "controller": metrics_text(sandbox.controller),
    }
    checked = set()
    for query in [*QUERIES, *(rule["expr"] for rule in RULES)]:
        grouped = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", query)))
        for name, job, rest in re.findall(r'(\w+)\{job=~?"(.*?)"(.*?)\}', query):
            labels = {*grouped, *re.findall(r'(\w+)[=!]~?=?"', rest)} - {"job", "instance"}
            for part in filter(lambda part: part in job and name != "up", exported):
                assert f"# TYPE {name.removesuffix('_bucket')} " in exported[part]
                checked.add(name)
                # A series with labels appears with its first event, and an idle one has none.
                sample = re.search(rf"^{name}\{{.*", exported[part], re.MULTILINE)
                if sample and name != "leader_election_master_status":
                    assert labels <= set(re.findall(r'(\w+)="', sample[0])), query
    assert len(checked) > 10


def test_the_docs_list_every_alert():
    page = (CHECKOUT / "docs" / "monitoring.md").read_text()
    assert [rule["alert"] for rule in RULES if f"`{rule['alert']}`" not in page] == []

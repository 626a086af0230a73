"""The Grafana dashboard."""

import json
from typing import NamedTuple

from common.kube.objects import Obj
from devtools.generate.files import Files

PATH = "chart/files/dashboard.json"

_WEBHOOK, _CONTROLLER = '{job="grantkeeper-webhook"}', '{job="grantkeeper-controller"}'
_BOTH = '{job=~"grantkeeper-(webhook|controller)"}'
_SOURCE = {"type": "prometheus", "uid": "${datasource}"}
# Grafana's grid is 24 units wide.
_COLUMNS, _WIDTH, _HEIGHT = 3, 8, 8


class _Panel(NamedTuple):
    title: str
    unit: str
    query: str
    legend: tuple[str, ...]


def _rate(title: str, series: str, *by: str) -> _Panel:
    return _Panel(title, "ops", f"sum by ({', '.join(by)}) (rate({series}[$__rate_interval]))", by)


def _p99(title: str, histogram: str, selector: str, by: str) -> _Panel:
    buckets = _rate(title, f"{histogram}_bucket{selector}", "le", by).query
    return _Panel(f"{title}, 99th percentile", "s", f"histogram_quantile(0.99, {buckets})", (by,))


def _level(title: str, unit: str, function: str, series: str, by: str) -> _Panel:
    return _Panel(title, unit, f"{function} by ({by}) ({series})", (by,))


_LEADERS = f"on (instance) leader_election_master_status{_CONTROLLER} == 1"
_TIME_LEFT = f"grantkeeper_certificate_expiry_timestamp_seconds{_WEBHOOK} - time()"
_PANELS = (
    _level("Replicas up", "short", "sum", f"up{_BOTH}", "job"),
    _level("Leaders", "short", "sum", f"leader_election_master_status{_CONTROLLER}", "name"),
    _level("Certificate life left", "s", "min", _TIME_LEFT, "certificate"),
    _rate("Decisions", f"grantkeeper_admission_decisions_total{_WEBHOOK}", "kind", "verdict"),
    _rate("Reviews", f"controller_runtime_webhook_requests_total{_WEBHOOK}", "webhook", "code"),
    _p99("Review time", "controller_runtime_webhook_latency_seconds", _WEBHOOK, "webhook"),
    _rate("Passes", f"controller_runtime_reconcile_total{_CONTROLLER}", "controller", "result"),
    _p99("Pass time", "controller_runtime_reconcile_time_seconds", _CONTROLLER, "controller"),
    _level("Stalled", "short", "sum", f"grantkeeper_stalled_objects{_CONTROLLER}", "controller"),
    _level("Queued", "short", "sum", f"workqueue_depth{_CONTROLLER} and {_LEADERS}", "controller"),
    _p99("Wait in the queue", "workqueue_queue_duration_seconds", _CONTROLLER, "controller"),
    _rate("Requests to Kubernetes", f"rest_client_requests_total{_BOTH}", "method", "code"),
    _rate("Requests to AWS", f"grantkeeper_aws_requests_total{_CONTROLLER}", "operation", "result"),
    _level("Memory", "bytes", "max", f"process_resident_memory_bytes{_BOTH}", "instance"),
    _rate("CPU cores", f"process_cpu_seconds_total{_BOTH}", "instance")._replace(unit="short"),
)


def generate() -> Files:
    dashboard = {
        "uid": "grantkeeper",
        "title": "grantkeeper",
        "schemaVersion": 39,
        "time": {"from": "now-6h", "to": "now"},
        "refresh": "1m",
        "templating": {
            "list": [{"name": "datasource", "type": "datasource", "query": "prometheus"}]
        },
        "panels": [_panel(position, each) for position, each in enumerate(_PANELS)],
    }
    return {PATH: json.dumps(dashboard, indent=2) + "\n"}


def _panel(position: int, panel: _Panel) -> Obj:
    row, column = divmod(position, _COLUMNS)
    legend = " ".join("{{" + label + "}}" for label in panel.legend)
    return {
        "id": position + 1,
        "type": "timeseries",
        "title": panel.title,
        "gridPos": {"x": column * _WIDTH, "y": row * _HEIGHT, "w": _WIDTH, "h": _HEIGHT},
        "datasource": _SOURCE,
        "fieldConfig": {"defaults": {"unit": panel.unit, "min": 0}, "overrides": []},
        "targets": [{"refId": "A", "expr": panel.query, "legendFormat": legend}],
    }

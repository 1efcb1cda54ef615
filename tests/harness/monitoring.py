"""The metrics port of a program, a Prometheus to scrape it, and the chart's queries."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode

import yaml

from harness.servers import ROOT, Server
from harness.worker import Worker

FILES = ROOT / "helm/monitoring"
ON_LOOPBACK = "--metrics-address=127.0.0.1:0"


def fetch(address: str, path: str, method: str = "GET") -> tuple[int, str]:
    with closing(HTTPConnection(address, timeout=30)) as connection:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def metric_names(text: str) -> set[str]:
    return set(re.findall(r"\bvastcdc_[a-z_]+", text))


def documented_metrics(*, of_operator: bool) -> set[str]:
    names = metric_names((ROOT / "docs/operations.md").read_text())
    return {name for name in names if ("_operator_" in name) == of_operator}


def alerts() -> dict[str, str]:
    (group,) = yaml.safe_load((FILES / "alerts.yaml").read_text())["groups"]
    return {rule["alert"]: rule["expr"] for rule in group["rules"]}


def dashboard_queries(pipeline: str, *, of_operator: bool) -> list[str]:
    """With the variables filled in, as Grafana would."""
    panels = json.loads((FILES / "dashboard.json").read_text())["panels"]
    return [
        target["expr"].replace("$pipeline", pipeline).replace("$__rate_interval", "1m")
        for panel in panels
        for target in panel["targets"]
        if ("_operator_" in target["expr"]) == of_operator
    ]


class Port:
    """Of a worker that was given ON_LOOPBACK."""

    def __init__(self, worker: Worker) -> None:
        pattern = re.compile(r"serving metrics and probes at ([\d.:]+)")
        self.address = worker.wait_for("the metrics port", lambda: pattern.search(worker.log))[1]

    def get(self, path: str) -> tuple[int, str]:
        return fetch(self.address, path)

    def passes(self, probe: str) -> bool:
        return self.get(probe)[0] == 200

    def value(self, name: str, label: str = "") -> float | None:
        """Of the series that has `label`, such as reason="BadValue"."""
        found = re.search(rf"^{name}{{.*{label}.*}} (\S+)$", self.get("/metrics")[1], re.MULTILINE)
        return float(found[1]) if found else None


class Prometheus(Server):
    script = "prometheus"
    address: str

    @contextmanager
    def scraping(self, target: str) -> Iterator[None]:
        try:
            self.address = self.up(target)
            yield
        finally:
            self.down()

    def promtool(self, *arguments: str) -> None:
        self._run("promtool", *arguments)

    def query(self, expression: str) -> list[float]:
        status, body = fetch(self.address, "/api/v1/query?" + urlencode({"query": expression}))
        assert status == 200, f"{expression}: {body}"
        return [float(series["value"][1]) for series in json.loads(body)["data"]["result"]]

"""Probes, metrics and logs of real pods, and what the chart adds for Prometheus and Grafana."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import yaml

from cluster.cdc import RARELY, Cdc
from cluster.kubernetes import Cluster, Object, Pod
from cluster.site import CHART, Release
from harness.database import Database
from harness.monitoring import (
    FILES,
    Prometheus,
    dashboard_queries,
    documented_metrics,
    fetch,
    metric_names,
)
from harness.wait import wait_for


@contextmanager
def forwarded(pod: Pod) -> Iterator[str]:
    """Yields an address on loopback that leads to the pod's metrics port."""
    command = ["kubectl", "port-forward", "--address=127.0.0.1"]
    command += ["-n", pod.namespace, pod.name, ":metrics"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=pod.cluster.env
    ) as process:
        try:
            assert process.stdout
            found = re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())
            assert found, "kubectl forwards no port"
            yield found[0]
        finally:
            process.kill()


def is_ready(pod: Pod) -> bool:
    return bool(pod.status().get("ready"))


def test_a_stalled_worker_is_unready_and_alive(db: Database, cdc: Cdc) -> None:
    cdc.start({"source.slot.onLoss": "Stop"})
    first = cdc.pod()
    wait_for("the pod to be ready", lambda: is_ready(first))
    cdc.edit({"paused": True})
    wait_for("the worker to go", lambda: not cdc.pods())
    db.drop_slots()
    cdc.edit({"paused": False})
    cdc.wait_for_reason("SlotLost")
    assert cdc.condition("InSync")["status"] == "False"
    pod = cdc.pod()
    wait_for("the worker to stall", lambda: pod.running and "SlotLost" in pod.kubectl("logs"))
    with forwarded(pod) as address:
        assert fetch(address, "/readyz") == (503, "Stalled: SlotLost\n")
        assert fetch(address, "/healthz")[0] == 200
    assert not is_ready(pod)
    assert "error" in {json.loads(line)["level"] for line in pod.kubectl("logs").splitlines()}


def test_every_query_about_the_operator_has_an_answer(
    cdc: Cdc, release: Release, tmp_path: Path
) -> None:
    cdc.start({"verify.schedule": RARELY})
    assert cdc.verify()["agrees"]
    leader = release.leader()
    wait_for("the operator to be ready", lambda: is_ready(leader))
    assert json.loads(leader.kubectl("logs", "--tail=1"))["message"]
    prometheus = Prometheus(tmp_path)
    with forwarded(leader) as address, prometheus.scraping(address):
        for query in dashboard_queries(f"{cdc.namespace}/{cdc.name}", of_operator=True):
            wait_for(query, partial(prometheus.query, query))
        assert metric_names(fetch(address, "/metrics")[1]) == documented_metrics(of_operator=True)


def test_the_chart_adds_monitors_that_find_the_pods(
    cluster: Cluster, cdc: Cdc, release: Release
) -> None:
    flags = [
        f"--set=monitoring.{part}.enabled=true" for part in ("podMonitor", "rules", "dashboard")
    ]
    flags += ["-n", release.namespace, "--show-only=templates/monitoring.yaml"]
    rendered = yaml.safe_load_all(cluster.helm("template", release.name, CHART, *flags))
    made: dict[str, Object] = {each["metadata"]["name"]: each for each in rendered}
    assert made["cdc-alerts"]["spec"] == yaml.safe_load((FILES / "alerts.yaml").read_text())
    assert made["cdc-dashboard"]["data"]["vastcdc.json"] == (FILES / "dashboard.json").read_text()
    cdc.start()
    for name, pod in {"cdc-operator": release.leader(), "cdc-workers": cdc.pod()}.items():
        monitor, found = made[name]["spec"], pod.read()
        assert monitor["selector"]["matchLabels"].items() <= found["metadata"]["labels"].items()
        (port,) = found["spec"]["containers"][0]["ports"]
        assert monitor["podMetricsEndpoints"][0]["port"] == port["name"]

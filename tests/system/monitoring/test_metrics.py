"""What a worker counts, and the chart's dashboard and alerts on a real Prometheus."""

import json
from functools import partial
from pathlib import Path

import yaml

from harness.copies import fill
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.monitoring import (
    FILES,
    ON_LOOPBACK,
    Port,
    Prometheus,
    alerts,
    dashboard_queries,
    documented_metrics,
    metric_names,
)
from harness.pipeline import NAMESPACE, Pipeline
from harness.relay import Relay

pytestmark = ANY_DIALECT


def test_rows_and_failed_checks_are_counted(db: Database, stopped: Pipeline, relay: Relay) -> None:
    relay.rewrite = lambda frame: frame.replace(b"\x0577777", b"\x05seven").replace(
        b"\x07private", b"\x07privat\xff"
    )
    stopped.configure({"onBadRow": "DeadLetter"})
    port = Port(stopped.start(ON_LOOPBACK))
    db.execute("INSERT INTO t VALUES (77777, 'a'), (2, 'private'), (3, 'private')")
    stopped.catch_up()
    assert port.value("vastcdc_failures_total", 'reason="BadValue"') == 1
    assert port.value("vastcdc_failures_total", 'reason="BadText"') == 2
    assert port.value("vastcdc_dead_letters_total") == 3
    assert port.value("vastcdc_rows_total") == 4
    assert port.value("vastcdc_transactions_total") == 2
    assert port.value("vastcdc_reconnects_total") == port.value("vastcdc_gaps_total") == 0
    before = port.value("vastcdc_bytes_total") or 0
    db.execute("INSERT INTO t VALUES (4, repeat('x', 100000))")
    stopped.catch_up()
    assert 100_000 < (port.value("vastcdc_bytes_total") or 0) - before < 101_000


def test_every_query_about_a_worker_has_an_answer(
    db: Database, pipeline: Pipeline, tmp_path: Path
) -> None:
    db.create_table()
    pipeline.configure({"snapshot.mode": None, "source.slot.onLoss": "Resync"})
    pipeline.run_once()
    # A gap, a failure and a slow copy, so that every metric is there.
    db.drop_slots()
    db.create_table("big")
    fill(db, 20_000, "big")
    db.execute("ANALYZE big")
    pipeline.configure({"snapshot.maxRowsPerSecond": 50, "subscriptions": [{"name": "a"}]})
    worker = pipeline.start(ON_LOOPBACK)
    port = Port(worker)
    with pipeline.checkpoint_unwritable():
        worker.wait_for("the failure", lambda: port.value("vastcdc_failures_total"))
    assert port.value("vastcdc_gaps_total") == 1

    prometheus = Prometheus(tmp_path / "prometheus")
    with prometheus.scraping(port.address):
        for query in dashboard_queries(f"{NAMESPACE}/{pipeline.name}", of_operator=False):
            worker.wait_for(query, partial(prometheus.query, query))
        firing = {name for name, expression in alerts().items() if prometheus.query(expression)}
        assert firing == {"VastCdcGap"}
    of_mysql = {"vastcdc_binlog_retention_remaining_seconds"}
    assert metric_names(port.get("/metrics")[1]) == documented_metrics(of_operator=False) - of_mysql


def test_the_chart_asks_only_for_metrics_that_exist() -> None:
    used = metric_names(json.dumps(alerts()) + (FILES / "dashboard.json").read_text())
    assert used <= documented_metrics(of_operator=False) | documented_metrics(of_operator=True)


def test_each_alert_fires_when_it_should_and_not_before() -> None:
    cases = Path(__file__).with_name("alert_cases.yaml")
    tests = yaml.safe_load(cases.read_text())["tests"]
    checks = [check for test in tests for check in test["alert_rule_test"]]
    assert {check["alertname"] for check in checks if "exp_alerts" in check} == set(alerts())
    assert {check["alertname"] for check in checks if "exp_alerts" not in check} == set(alerts())
    Prometheus(cases.parent).promtool("test", "rules", cases.name)

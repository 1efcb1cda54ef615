"""SIGHUP makes a worker read its manifest again."""

import signal
from contextlib import closing

from harness.copies import is_copied
from harness.database import Database
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.monitoring import ON_LOOPBACK, Port
from harness.pipeline import Pipeline
from harness.subscriptions import events_of, partner, records_of
from harness.support import reload, status_when

pytestmark = ANY_DIALECT


@BOTH_DELIVERIES
def test_a_subscription_is_added_and_removed(db: Database, pipeline: Pipeline) -> None:
    worker = pipeline.start(ON_LOOPBACK)
    port = Port(worker)
    pipeline.catch_up()
    db.insert(*range(4, 30))
    reload(pipeline, {"subscriptions": [partner("a", 2)]})
    pipeline.catch_up()
    db.execute("INSERT INTO t VALUES (30, 2, 'v')")
    assert events_of(pipeline, "a") == [("INSERT", 2), ("INSERT", 30)]
    assert port.value("vastcdc_subscription_rows_total", 'subscription="a"') == 2

    reload(pipeline, {"subscriptions": None})
    db.execute("INSERT INTO t VALUES (31, 2, 'v')")
    assert pipeline.ids() == list(range(1, 32))
    assert len(events_of(pipeline, "a")) == 2
    assert port.value("vastcdc_subscription_rows_total") is None
    assert port.value("vastcdc_rows_total") == 33, "the counters go on"
    worker.stop()


def test_some_rows_are_sent_again_to_one_partner(db: Database, pipeline: Pipeline) -> None:
    db.execute("INSERT INTO t VALUES (4, 1, 'v'), (5, 2, 'v'), (6, 1, 'v')")
    pipeline.configure({"subscriptions": [partner("a", 1), partner("b", 2)]})
    pipeline.start()
    pipeline.catch_up()
    where = [{"column": "id", "operator": "Gt", "values": ["3"]}]
    request = {"id": "again", "action": "Snapshot", "subscription": "a", "where": where}
    reload(pipeline, {"request": request})
    status_when(pipeline, "the request", lambda summary: summary.get("requestId") == "again")
    reload(pipeline, {"checkpoint.interval": "300ms"})  # A request runs once.
    assert [id_ for _, id_ in events_of(pipeline, "a")] == [1, 4, 6, 4, 6]
    assert all(map(is_copied, records_of(pipeline, "a")))
    assert (len(events_of(pipeline, "b")), len(pipeline.records())) == (2, 6)


def test_a_broken_manifest_is_refused(db: Database, pipeline: Pipeline) -> None:
    worker = pipeline.start()
    pipeline.catch_up()
    good = pipeline.file.read_text()
    faults = [
        ("InvalidManifest", good + "  subscriptions: [{"),
        ("InvalidManifest", good + "  subscription: []"),
        ("InvalidManifest", good + "  request: {id: a, action: Snapshot, subscription: nobody}"),
        ("InvalidManifest", good.replace(pipeline.name, "another")),
        ("SecretUnreadable", good.replace("key: password", "key: missing")),
        ("UnknownTimeZone", good + "  timeZone: Mars/Olympus"),
        ("InvalidKafkaSetting", good.replace("kafka:", "kafka:\n    properties: {linger.ms: x}")),
    ]
    for count, (reason, text) in enumerate(faults, 1):
        pipeline.file.write_text(text)
        worker.send(signal.SIGHUP)
        worker.wait_for_log("the worker goes on with the manifest that it had", count)
        assert f" error {reason}: " in worker.log.rpartition("\n20")[0].rpartition("\n20")[2]
    pipeline.file.write_text(good + "# A comment changes nothing.\n")
    worker.send(signal.SIGHUP)
    worker.wait_for_log("neither the manifest nor its secrets have changed")
    db.insert(4)
    assert (pipeline.ids(), worker.connects) == ([1, 2, 3, 4], 1)
    summary = status_when(
        pipeline, "the refusal", lambda s: s.get("lastError", {}).get("reason") == faults[-1][0]
    )
    assert (summary["state"], summary["problems"]) == ("Streaming", [])


def test_it_cures_a_worker_that_cannot_start(pipeline: Pipeline) -> None:
    with closing(KafkaRelay(pipeline.kafka.address)) as relay, relay.stalled():
        pipeline.configure({"kafka.brokers": [relay.address]})
        worker = pipeline.spawn()
        status_when(pipeline, "its start", lambda summary: summary["state"] == "Starting")
        reload(pipeline, {"kafka.brokers": [pipeline.kafka.address]})
    assert pipeline.ids() == [1, 2, 3]
    worker.stop()


def test_it_pauses_and_resumes(db: Database, pipeline: Pipeline) -> None:
    worker = pipeline.start()
    pipeline.catch_up()
    pipeline.configure({"paused": True})
    worker.send(signal.SIGHUP)
    worker.wait_for_log("the pipeline is paused")
    db.insert(4)
    status_when(pipeline, "the pause", lambda summary: summary["state"] == "Paused")
    assert len(pipeline.kafka.read(pipeline.topic())) == 3
    reload(pipeline, {"paused": None})
    assert pipeline.ids() == [1, 2, 3, 4]


def test_what_only_a_server_can_refuse_ends_it_as_at_a_start(pipeline: Pipeline) -> None:
    worker = pipeline.start()
    pipeline.catch_up()
    reload(pipeline, {"tables.rules": [{"match": "public.t", "dropColumns": ["misspelt"]}]})
    pipeline.database.insert(4)
    worker.fails_with("RuleMismatch")

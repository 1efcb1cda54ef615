"""source.slot.walLimit, for a worker that runs without the operator."""

import pytest

from harness.database import Database
from harness.gaps import assert_follows
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT
from harness.monitoring import ON_LOOPBACK, Port
from harness.pipeline import Pipeline
from harness.worker import Worker

pytestmark = ANY_DIALECT

LIMIT = 8 * 2**20


def write_wal_until_the_drop(db: Database, worker: Worker) -> None:
    db.execute("CREATE SCHEMA other", "CREATE TABLE other.filler (v text)")
    db.execute("INSERT INTO other.filler SELECT repeat('x', 1000) FROM generate_series(1, 10000)")
    worker.wait_for_log("WalLimitExceeded")


def test_a_paused_pipeline_gives_up_its_slot(db: Database, delivered: Pipeline) -> None:
    delivered.configure({"paused": True, "source.slot.walLimit": LIMIT})
    worker = delivered.spawn()
    write_wal_until_the_drop(db, worker)
    assert db.slots() == []
    assert delivered.checkpoint()["lastGap"]["reason"] == "WalLimitExceeded"
    worker.stop()
    delivered.configure({"paused": None, "source.slot.walLimit": None})
    assert_follows("Stop", delivered, "SlotLost")


@pytest.mark.parametrize("when", ["starting", "streaming"])
def test_a_worker_that_waits_for_kafka_gives_up_its_slot(
    db: Database, pipeline: Pipeline, kafka_relay: KafkaRelay, when: str
) -> None:
    db.create_table()
    pipeline.run_once()
    pipeline.configure({"source.slot.walLimit": LIMIT, "source.slot.onLoss": "Stop"})
    streaming = pipeline.start() if when == "streaming" else None
    with kafka_relay.stalled():
        worker = streaming or pipeline.spawn()
        db.insert(1)
        write_wal_until_the_drop(db, worker)
        worker.fails_with("SlotLost")
    assert db.slots() == []


def test_a_slot_within_the_limit_stays(db: Database, delivered: Pipeline) -> None:
    delivered.configure({"paused": True, "source.slot.walLimit": "10Gi"})
    worker = delivered.spawn(ON_LOOPBACK)
    port = Port(worker)
    db.insert(2)
    worker.wait_for("a measurement", lambda: port.value("vastcdc_retained_wal_bytes"))
    worker.stop()
    delivered.configure({"paused": None})
    delivered.run_once()
    assert delivered.ids() == [1, 2]

"""No position passes what Kafka has not acknowledged, and the stream outlasts Kafka's absence."""

import pytest

from harness.database import Database
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.pipeline import Pipeline
from harness.servers import KafkaServer
from harness.source import Source
from harness.wait import holds_for

pytestmark = pytest.mark.slow


def test_thirty_seconds_of_frozen_kafka(
    own_kafka: KafkaServer, source: Source, db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    source.set_stream_timeout(db, 5)
    worker = pipeline.start()
    db.insert(0)
    pipeline.catch_up()
    with own_kafka.frozen():
        # 200 MB, which fills every queue, so that the worker has to stop reading.
        db.execute(
            *(
                f"INSERT INTO t SELECT g, repeat('x', 50000) FROM generate_series({n}, {n + 19}) g"
                for n in range(1, 4001, 20)
            )
        )
        holds_for(30, "the server keeps the connection", lambda: db.slot().active)
        held_at = max(pipeline.positions())
    worker.wait_for("the stream to go on", lambda: pipeline.position() > held_at)
    # A broker that thaws may be asked twice for a commit, and then the worker must start over.
    assert worker.connects <= 1 + worker.log.count("a commit had to be sent to Kafka twice")
    records = pipeline.records()
    assert [int(record.key["id"]) for record in records] == list(range(4001))
    assert held_at < records[1].commit_end
    assert worker.peak_memory() < 128 * 2**20


@ANY_DIALECT
@BOTH_DELIVERIES
def test_kafka_goes_away_and_comes_back(
    own_kafka: KafkaServer, db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    worker = pipeline.start()
    db.insert(1)
    pipeline.catch_up()
    with own_kafka.stopped():
        db.insert(2)
        worker.wait_for_log("KafkaUnreachable")
        # More WAL gives keepalives a later position, which must not be confirmed either.
        db.execute("CREATE SEQUENCE unrelated")
        db.insert(3)
        held_at = max(pipeline.positions())
        worker.kill()
        worker = pipeline.spawn()
        worker.wait_for_log("KafkaUnreachable")
    records = pipeline.records()
    assert [record.key["id"] for record in records] == ["1", "2", "3"]
    assert held_at < records[1].commit_end


@ANY_DIALECT
def test_a_running_worker_finds_a_restarted_kafka(
    own_kafka: KafkaServer, db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    pipeline.start()
    db.insert(1)
    pipeline.catch_up()
    with own_kafka.stopped():
        db.insert(2)
    db.insert(3)
    assert pipeline.ids() == [1, 2, 3]

"""Topics, the placing of keys, and records that do not fit."""

import secrets
from collections import defaultdict

import pytest

from harness.database import Database
from harness.fixes import check, reasons
from harness.kafka import java_partition
from harness.marks import ANY_DIALECT, AT_LEAST_ONCE, BOTH_DELIVERIES, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.worker import Worker

pytestmark = ANY_DIALECT


@pytest.mark.usefixtures("worker")
def test_topics_are_made_with_three_partitions(db: Database, pipeline: Pipeline) -> None:
    db.insert(1)
    pipeline.catch_up()
    assert pipeline.kafka.topics()[pipeline.topic()] == 3


def test_keys_are_placed_as_java_places_them(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id text PRIMARY KEY")
    topic = f"{pipeline.name}-{db.name}-t"
    pipeline.configure({"kafka.partitions": 50, "kafka.topic": "{pipeline}-{database}-{table}"})
    pipeline.start()
    db.execute("INSERT INTO t SELECT repeat('键', g % 4) || g FROM generate_series(1, 500) g")
    pipeline.catch_up()
    records = pipeline.kafka.read(topic)
    assert len(records) == 500
    assert [r.partition for r in records] == [java_partition(r.raw_key or b"", 50) for r in records]


@pytest.mark.usefixtures("worker")
def test_the_changes_of_a_key_keep_their_order(db: Database, pipeline: Pipeline) -> None:
    db.execute("INSERT INTO t SELECT g, '0' FROM generate_series(1, 20) g")
    db.execute(*(f"UPDATE t SET v = '{version}'" for version in range(1, 50)))
    pipeline.catch_up()
    versions = defaultdict(list)
    for record in pipeline.kafka.read(pipeline.topic()):
        versions[record.raw_key, record.partition].append(record.row["v"])
    assert list(versions.values()) == [[str(version) for version in range(50)]] * 20


@EXACTLY_ONCE
def test_a_topic_that_may_not_be_made(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.run_once("--stdout")
    db.insert(1)
    state = f"{pipeline.name}-state"
    pipeline.configure({"kafka.createTopics": False, "kafka.stateTopic": state})
    refusal = pipeline.spawn().fails_with("TopicMissing")
    assert pipeline.topic() in refusal
    assert state in refusal
    assert pipeline.topics() == set()
    pipeline.kafka.create_topic(state, config={"cleanup.policy": "compact"})
    pipeline.kafka.create_topic(pipeline.topic(), partitions=2)
    pipeline.run_once()
    assert pipeline.ids() == [1]
    assert pipeline.kafka.topics()[pipeline.topic()] == 2


def test_a_record_over_the_limit_of_the_manifest_is_not_skipped(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    pipeline.configure({"kafka.maxMessageBytes": 20_000})
    worker = pipeline.start()
    db.execute(f"INSERT INTO t VALUES (1, '{secrets.token_hex(9_500)}')")
    assert pipeline.ids() == [1]
    value = secrets.token_hex(10_000)
    db.execute(f"INSERT INTO t VALUES (2, '{value}')", "INSERT INTO t VALUES (3)")
    assert "public.t" in worker.fails_with("RecordTooLarge")
    assert value[:32] not in worker.log
    assert pipeline.ids() == [1]
    pipeline.configure({"kafka.maxMessageBytes": None})
    pipeline.run_once()
    assert pipeline.ids() == [1, 2, 3]


def test_a_record_that_the_broker_refuses_holds_the_position(
    db: Database, pipeline: Pipeline
) -> None:
    """The other topic's record is acknowledged, which must not carry the position past."""
    db.create_table()
    db.create_table("other")
    pipeline.kafka.create_topic(pipeline.topic(), config={"max.message.bytes": "10000"})
    pipeline.run_once()
    db.execute(f"INSERT INTO t VALUES (1, '{secrets.token_hex(20_000)}')")
    db.insert(2, table="other")
    pipeline.spawn().fails_with("RecordTooLarge")
    assert pipeline.ids() == []
    pipeline.configure({"kafka.topic": "{namespace}.{pipeline}.roomy.{table}"})
    pipeline.run_once()
    assert pipeline.ids(schema="roomy") == [1]


def test_a_large_value_passes_whole(db: Database, pipeline: Pipeline, worker: Worker) -> None:
    value = secrets.token_hex(450_000)
    db.execute(f"INSERT INTO t VALUES (1, '{value}')")
    assert [record.row["v"] for record in pipeline.records()] == [value]


def test_new_topics_take_the_largest_record(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.use_plain_names()
    pipeline.configure(
        {"kafka.maxMessageBytes": 100_000_000, "onBadRow": "DeadLetter", "snapshot.mode": "Initial"}
    )
    assert not reasons(check(pipeline), "warning")
    pipeline.run_once()
    value = secrets.token_hex(2_000_000)
    db.execute(f"INSERT INTO t VALUES (1, '{value}')")
    pipeline.run_once()
    assert [record.row["v"] for record in pipeline.records()] == [value]
    pipeline.spawn(command="verify").succeeds()
    assert pipeline.kafka.settings(f"{pipeline.name}-dead")["max.message.bytes"] == "100000000"


@BOTH_DELIVERIES
def test_a_later_topic_with_a_lower_limit(db: Database, pipeline: Pipeline, worker: Worker) -> None:
    """Each record fits, and a batch of the usual size would not."""
    pipeline.kafka.create_topic(pipeline.topic("later"), config={"max.message.bytes": "10000"})
    db.create_table("later")
    worker.wait_for_log("publishing public.later")
    rows = ", ".join(f"({id_}, '{secrets.token_hex(1000)}')" for id_ in range(200))
    db.execute(f"INSERT INTO later VALUES {rows}")
    worker.wait_for("the rows", lambda: set(pipeline.ids("later")) == set(range(200)))


@AT_LEAST_ONCE
def test_a_topic_deleted_under_the_worker_is_made_again(
    db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    """There are enough rows for the worker to learn of it while it is still sending."""
    db.insert(0)
    pipeline.catch_up()
    pipeline.kafka.delete_topic(pipeline.topic())
    db.copy("t (id)", range(1, 60_001))
    worker.wait_for_log(f"created the topic {pipeline.topic()}", times=2)
    worker.wait_for_log("the resync of public.t sent")
    assert set(pipeline.ids()) == set(range(60_001))

"""Kafka transactions, fencing, and the position that is kept in the state topic."""

import signal
import time
from collections.abc import Callable

import pytest

from harness.database import Database
from harness.kafka import Kafka
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.plugin import server_folder
from harness.relay import Relay
from harness.servers import KafkaServer
from harness.source import Source
from harness.wait import wait_for
from harness.worker import Worker

MakePipeline = Callable[[Database], Pipeline]

pytestmark = [ANY_DIALECT, EXACTLY_ONCE]


@pytest.fixture
def pipeline(pipeline: Pipeline) -> Pipeline:
    pipeline.use_plain_names()
    pipeline.configure({"kafka.partitions": 1})
    return pipeline


def state_topic(pipeline: Pipeline) -> str:
    return f"{pipeline.name}-state"


def test_it_is_the_default_and_keeps_its_position_in_kafka(
    db: Database, stopped: Pipeline, kafka: Kafka
) -> None:
    stopped.configure({"kafka.delivery": None})
    stopped.run_once()
    state = kafka.read(state_topic(stopped))[-1]
    assert (state.raw_key, kafka.topics()[state.topic]) == (stopped.name.encode(), 1)
    position = state.value["progress"]["offset"]["sequence"]
    assert position == stopped.position() >= stopped.records()[0].commit_end


def test_an_unfinished_transaction_is_hidden_and_holds_readers_until_the_next_worker(
    db: Database, stopped: Pipeline, kafka: Kafka, kafka_relay: KafkaRelay
) -> None:
    # So that the commit that is cut is not one of a position alone.
    stopped.configure({"checkpoint.interval": "60m"})
    worker = stopped.start()
    worker.wait_for("the first row", lambda: kafka.read(stopped.topic()))
    with kafka_relay.trap("EndTxn", then="cut") as trap:
        db.insert(2)
        worker.wait_for("the commit", lambda: trap.frame)
        worker.kill()
    kafka.write(stopped.topic(), [("null", '"of another producer"')])
    assert kafka.written(stopped.topic()) == 4  # Two rows, one marker and the other's record.
    assert [record.key for record in kafka.read(stopped.topic())] == [{"id": "1"}]
    stopped.run_once()
    keys = [record.key for record in kafka.read(stopped.topic())]
    assert keys == [{"id": "1"}, None, {"id": "2"}]


def test_a_commit_that_the_checkpoint_missed_is_not_repeated(
    db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    with pipeline.checkpoint_unwritable():
        db.insert(1)
        (record,) = worker.wait_for("the row", lambda: pipeline.kafka.read(pipeline.topic()))
        worker.kill()
    assert max(pipeline.positions()) < record.commit_end
    db.insert(2)
    pipeline.run_once()
    assert pipeline.ids() == [1, 2]


def test_a_late_copy_of_a_commit_does_not_commit_the_next_transaction(
    db: Database, stopped: Pipeline, kafka: Kafka, kafka_relay: KafkaRelay
) -> None:
    stopped.configure({"checkpoint.interval": "60m"})  # So that only rows cause commits.
    stopped.configure({"kafka.compression": "none", "kafka.properties": {"batch.num.messages": 1}})
    with kafka_relay.trap("EndTxn", then="cut") as commit:
        worker = stopped.spawn()
        worker.wait_for("the commit", lambda: commit.frame)
    worker.wait_for("the commit to be repeated", lambda: kafka.read(stopped.topic()))
    written = kafka.written(stopped.topic())
    with kafka_relay.trap("Produce", containing=b"last row", then="cut") as last:
        db.execute("INSERT INTO t VALUES (2, 'first row'), (3, 'last row')")
        worker.wait_for("the second row", lambda: last.frame)
        worker.wait_for("the first row", lambda: kafka.written(stopped.topic()) > written)
        kafka_relay.deliver_late(commit.frame)
        worker.kill()
    stopped.run_once()
    assert stopped.ids() == [1, 2, 3]


def test_a_worker_that_thaws_after_a_takeover_writes_nothing(
    db: Database, stopped: Pipeline, relay: Relay
) -> None:
    # It will not look at the checkpoint, so Kafka alone must stop it.
    stopped.configure({"checkpoint.interval": "60m"})
    old = stopped.start()
    old.wait_for("the first row", lambda: stopped.kafka.read(stopped.topic()))
    old.send(signal.SIGSTOP)
    with relay.trap("stream", containing=b"last row") as trap:
        db.execute(
            "INSERT INTO t VALUES (2, 'in its socket')", "INSERT INTO t VALUES (3, 'last row')"
        )
        old.wait_for("the row to be sent", lambda: trap.frame)
        relay.black_hole(tell_server=True)
    stopped.configure({"checkpoint.interval": "200ms"})
    new = stopped.start()
    stopped.catch_up()
    old.send(signal.SIGCONT)
    old.wait_for_log("ProducerFenced")
    old.wait_for_log("SlotBusy")
    db.insert(4)
    assert stopped.ids() == [1, 2, 3, 4]
    assert (old.connects, new.connects) == (1, 1)


def test_a_spell_of_at_least_once_repeats_nothing(db: Database, delivered: Pipeline) -> None:
    for id_, delivery in [(2, "AtLeastOnce"), (3, "ExactlyOnce")]:
        db.insert(id_)
        delivered.configure({"kafka.delivery": delivery})
        delivered.run_once()
    assert delivered.ids() == [1, 2, 3]


def test_the_position_of_another_stream_skips_nothing(
    source: Source, db: Database, stopped: Pipeline, make_pipeline: MakePipeline
) -> None:
    """The other one has the same names in Kafka, and is further on than this one's row."""
    elsewhere = source.create_database()
    elsewhere.create_table()
    other = make_pipeline(elsewhere)
    names = {"kafka.stateTopic": state_topic(stopped), "kafka.transactionalId": stopped.name}
    other.configure(names)
    other.run_once()
    assert other.position() > stopped.position()
    stopped.run_once()
    assert stopped.ids() == [1]


def test_a_new_stream_sorts_after_its_namesake(db: Database, delivered: Pipeline) -> None:
    delivered.spawn(command="drop").succeeds()
    delivered.start()
    db.insert(2)
    first, second = delivered.records()
    assert first.generation < second.generation


def test_a_namesake_of_the_same_second_has_a_higher_generation(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    wait_for("a second to begin", lambda: time.time() % 1 < 0.25)
    pipeline.run_once()
    dropped = pipeline.generation()
    pipeline.spawn(command="drop").succeeds()
    pipeline.run_once()
    assert pipeline.generation() > dropped


def test_the_position_is_found_under_those_of_other_pipelines(
    db: Database, delivered: Pipeline, kafka: Kafka
) -> None:
    kafka.write(state_topic(delivered), ((f"other{n}", "{}") for n in range(3000)))
    generation = delivered.generation()
    delivered.checkpoint_file.unlink()
    delivered.run_once()
    assert delivered.generation() == generation


def test_the_checkpoint_makes_up_for_a_deleted_state_topic(
    db: Database, delivered: Pipeline, kafka: Kafka
) -> None:
    kafka.delete_topic(state_topic(delivered))
    db.insert(2)
    delivered.run_once()
    assert delivered.ids() == [1, 2]


def test_a_damaged_position_in_kafka(delivered: Pipeline, kafka: Kafka) -> None:
    kafka.write(state_topic(delivered), [(delivered.name, "{")])
    assert state_topic(delivered) in delivered.spawn().fails_with("CheckpointDamaged")


def test_a_state_topic_that_would_forget(db: Database, pipeline: Pipeline, kafka: Kafka) -> None:
    db.create_table()
    kafka.create_topic(state_topic(pipeline))
    assert "cleanup.policy" in pipeline.spawn().fails_with("StateTopicNotCompacted")


def test_a_timeout_that_the_broker_refuses(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure({"kafka.properties": {"transaction.timeout.ms": 3_600_000}})
    assert "transaction.max.timeout.ms" in pipeline.spawn().fails_with("TransactionTimeoutRefused")


def test_a_transaction_that_keeps_outlasting_its_timeout(
    stopped: Pipeline, kafka_relay: KafkaRelay
) -> None:
    stopped.configure({"kafka.properties": {"transaction.timeout.ms": 3000}})
    kafka_relay.lost = {"Produce answer"}
    worker = stopped.spawn()
    assert "transaction.timeout.ms" in worker.fails_with("TransactionTimedOut")
    assert worker.log.count("TransactionTimedOut: ") == 2
    kafka_relay.lost = set()
    stopped.configure({"kafka.properties": None})
    stopped.run_once()
    assert stopped.ids() == [1]


@pytest.mark.slow
def test_a_broker_that_cannot_do_transactions(db: Database, pipeline: Pipeline) -> None:
    """A single broker with Kafka's own defaults is one."""
    broker = KafkaServer(server_folder("kafka"))
    pipeline.kafka = Kafka(broker.up("transaction.state.log.replication.factor=3"))
    pipeline.configure({"kafka.brokers": [broker.address]})
    db.create_table()
    worker = pipeline.spawn()
    worker.wait_for_log("TransactionsUnavailable")
    worker.stop()
    assert "transaction.state.log.replication.factor" in worker.log
    assert "kafka.delivery" in worker.log
    pipeline.configure({"kafka.delivery": "AtLeastOnce"})
    db.insert(1)
    pipeline.run_once()
    assert pipeline.ids() == [1]
    broker.down()

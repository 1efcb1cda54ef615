"""The requests Snapshot and Resync, and onLoss: Resync."""

from collections.abc import Callable, Iterator
from typing import Any

import pytest
from confluent_kafka import Producer

from harness.copies import Churn, assert_replay_is_the_table, differences, fill, is_copied
from harness.database import Database
from harness.gaps import stop_on_loss
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.pipeline import Pipeline
from harness.source import Source
from harness.tampering import behind_the_stream, write_foreign
from harness.wait import PATIENCE

pytestmark = ANY_DIALECT


@pytest.fixture
def copied(db: Database, pipeline: Pipeline) -> Pipeline:
    """The rows 1 to 5 of t are in Kafka, and no worker runs."""
    db.create_table()
    fill(db, 5)
    pipeline.run_once()
    return pipeline


def ask(pipeline: Pipeline, action: str, *tables: str) -> None:
    request = {"id": f"{action} {tables}", "action": action, "tables": list(tables)}
    pipeline.configure({"request": request})


def test_a_snapshot_sends_the_named_tables_again_and_once(db: Database, pipeline: Pipeline) -> None:
    for table in ("t", "other"):
        db.create_table(table)
        fill(db, 2, table)
    pipeline.run_once()
    ask(pipeline, "Snapshot", "public.tt")
    assert "public.tt" in pipeline.spawn().fails_with("RequestMatchesNothing")
    ask(pipeline, "Snapshot", "public.t")
    for _ in range(2):
        pipeline.run_once()
    assert (pipeline.ids(), pipeline.ids("other")) == ([1, 2, 1, 2], [1, 2])


@BOTH_DELIVERIES
@pytest.mark.parametrize("how", ["request", "by default"])
def test_a_resync_sends_only_what_a_gap_lost(db: Database, copied: Pipeline, how: str) -> None:
    db.drop_slots()
    db.execute(
        "INSERT INTO t VALUES (6, '新')",
        "UPDATE t SET v = NULL WHERE id = 2",
        "DELETE FROM t WHERE id = 4",
    )
    if how == "request":
        stop_on_loss(copied)
        ask(copied, "Resync")
    for _ in range(2):
        copied.run_once()
    repairs = copied.records()[5:]
    assert [(r.value["type"], r.row, r.value["old"], is_copied(r)) for r in repairs] == [
        ("UPDATE", {"id": "2", "v": None}, [{"v": "v2"}], True),
        ("DELETE", {"id": "4", "v": "v4"}, None, True),
        ("INSERT", {"id": "6", "v": "新"}, None, True),
    ]
    homes = {record.raw_key: record.partition for record in copied.records()[:5]}
    assert [homes[r.raw_key] for r in repairs[:2]] == [r.partition for r in repairs[:2]]
    assert copied.checkpoint()["lastGap"]["reason"] == "SlotLost"
    assert differences(copied) == (0, 0, 0)


def test_a_row_whose_insert_was_lost_is_inserted_although_it_was_updated(
    db: Database, copied: Pipeline
) -> None:
    with behind_the_stream(copied):
        db.insert(6)
    db.execute("UPDATE t SET v = 'later' WHERE id = 6")
    ask(copied, "Resync")
    copied.run_once()
    assert_replay_is_the_table(copied)


def test_a_table_without_a_key(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int, v text")
    db.execute("INSERT INTO t VALUES (1, 'a'), (1, 'a'), (1, 'a'), (2, 'b')")
    pipeline.run_once()
    with behind_the_stream(pipeline):
        db.execute("DELETE FROM t", "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (2, 'b')")
    ask(pipeline, "Resync")
    pipeline.run_once()
    assert len(pipeline.records()) == 4 + 3
    assert_replay_is_the_table(pipeline)


def has_sent_a_repair(pipeline: Pipeline) -> bool:
    """It stops at the first, since a topic that is being written has no end to read to."""
    messages: Iterator[Any] = pipeline.kafka.messages(pipeline.topic())
    return any(
        b'"v":"x"' in m.value() and "vastcdc-snapshot" in dict(m.headers()) for m in messages
    )


@BOTH_DELIVERIES
def test_a_resync_under_load_survives_a_kill(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 9000)
    pipeline.run_once()
    with behind_the_stream(pipeline):
        db.execute("DELETE FROM t WHERE id % 3 = 0", "UPDATE t SET v = 'x' WHERE id % 3 = 1")
    ask(pipeline, "Resync")
    pipeline.configure({"snapshot.maxRowsPerSecond": 200})
    with Churn(db, 9000):
        worker = pipeline.start()
        worker.wait_for("the first repairs", lambda: has_sent_a_repair(pipeline))
        worker.kill()
        assert pipeline.snapshots(), "the kill came after the resync"
        pipeline.configure({"snapshot.maxRowsPerSecond": None})
        pipeline.start().wait_for_log("the resync of public.t sent")
    assert_replay_is_the_table(pipeline)
    # Such an insert can also be the echo of a key change.
    repairs = [
        r.raw_key for r in pipeline.records() if is_copied(r) and r.value["type"] != "INSERT"
    ]
    assert len(repairs) == len(set(repairs))


def test_only_our_own_keys_are_deleted(
    source: Source, db: Database, make_pipeline: Callable[[Database], Pipeline], pipeline: Pipeline
) -> None:
    """Two shards write one topic, where Canal has left a record too."""
    shard = make_pipeline(source.create_database())
    for each, id_ in ((pipeline, 1), (shard, 2)):
        each.database.create_table()
        each.database.insert(id_)
        each.configure({"kafka.topic": pipeline.topic(), "snapshot.mode": "Initial"})
        each.run_once()
    ours = pipeline.records()[0].raw_value or b""
    write_foreign(pipeline, ours.replace(b'"id":"1"', b'"id":"3"'))
    with behind_the_stream(pipeline):
        db.execute("DELETE FROM t")
    ask(pipeline, "Resync")
    pipeline.run_once()
    records = pipeline.kafka.read(pipeline.topic())
    assert [r.row["id"] for r in records if r.value["type"] == "DELETE"] == ["1"]


def test_a_table_that_was_out_of_the_publication_is_resynced(
    db: Database, copied: Pipeline
) -> None:
    db.execute(f"ALTER PUBLICATION {db.publications()[0]} DROP TABLE t")
    db.insert(6)
    assert "TableRepublished" in copied.run_once().log
    assert_replay_is_the_table(copied)
    assert "TableRepublished" not in copied.run_once().log


def test_a_request_for_one_table_neither_accepts_a_gap_nor_narrows_its_resync(
    db: Database, copied: Pipeline
) -> None:
    db.create_table("other")
    stop_on_loss(copied)
    db.drop_slots()
    db.insert(6)
    ask(copied, "Snapshot", "public.other")
    copied.spawn().fails_with("SlotLost")
    copied.configure({"source.slot.onLoss": "Resync"})
    copied.run_once()
    assert copied.ids() == [1, 2, 3, 4, 5, 6]


def test_a_renamed_table_is_copied_to_its_new_topic(db: Database, copied: Pipeline) -> None:
    db.execute("ALTER TABLE t RENAME TO u")
    copied.run_once()
    assert_replay_is_the_table(copied, "u")


def test_a_table_that_was_made_again_loses_its_old_rows(db: Database, copied: Pipeline) -> None:
    db.execute("DROP TABLE t")
    db.create_table()
    db.insert(9)
    ask(copied, "Resync")
    copied.run_once()
    assert_replay_is_the_table(copied)


def test_an_open_transaction_of_another_producer_hides_nothing(
    db: Database, copied: Pipeline
) -> None:
    producer = Producer(
        {"bootstrap.servers": copied.kafka.address, "transactional.id": copied.name}
    )
    producer.init_transactions(PATIENCE)
    producer.begin_transaction()
    for partition in range(3):
        producer.produce(copied.topic(), b"theirs", partition=partition)
    assert producer.flush(PATIENCE) == 0
    db.insert(6)
    ask(copied, "Resync")
    worker = copied.start()
    worker.wait_for_log("the end of a transaction that is open")
    producer.abort_transaction(PATIENCE)
    assert copied.ids() == [1, 2, 3, 4, 5, 6]


@pytest.mark.only("postgres", reason="openGauss would refuse the bytes")
def test_a_row_that_cannot_be_sent_is_not_deleted(
    source: Source, make_pipeline: Callable[[Database], Pipeline]
) -> None:
    db = source.create_database(encoding="SQL_ASCII")
    db.create_table("t", "v text, id int PRIMARY KEY")
    db.insert(1)
    pipeline = make_pipeline(db)
    pipeline.configure(
        {"snapshot.mode": "Initial", "source.encoding": "GBK", "onBadRow": "DeadLetter"}
    )
    pipeline.run_once()
    db.execute("UPDATE t SET v = convert_from(decode('ff', 'hex'), 'SQL_ASCII')")
    ask(pipeline, "Resync")
    assert "sent 0 changes" in pipeline.run_once().log
    assert pipeline.ids() == [1]

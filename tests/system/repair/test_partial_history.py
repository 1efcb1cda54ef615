"""Topics that have reached their retention, or that have lost records."""

import pytest

from harness.copies import assert_replay_is_the_table, fill
from harness.database import Database
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.pipeline import Pipeline
from harness.repairs import create_partitioned, drop_high, sent_by_a_run
from harness.tampering import expire

pytestmark = ANY_DIALECT


def test_a_gap_spares_the_rows_that_are_older(db: Database, copied: Pipeline) -> None:
    expire(copied)
    db.insert(4, 5)
    copied.run_once()
    db.drop_slots()
    db.execute("DELETE FROM t WHERE id IN (1, 4)", "UPDATE t SET v = 'x' WHERE id = 2")
    db.insert(6)
    assert sent_by_a_run(copied) == ["DELETE 4", "INSERT 2", "INSERT 6"]
    assert "RowsUnknown" in copied.runs[-2].log


def test_a_request_sends_each_row_that_no_record_confirms(db: Database, copied: Pipeline) -> None:
    expire(copied)
    db.insert(4)
    copied.run_once()
    copied.configure({"request": {"id": "first", "action": "Resync"}})
    assert sent_by_a_run(copied) == ["INSERT 1", "INSERT 2", "INSERT 3"]


def test_never_spares_the_rows_that_the_topic_never_had(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 3)
    db.await_older_transactions()
    pipeline.configure({"snapshot.mode": "Never"})
    pipeline.run_once()
    db.insert(4)
    pipeline.run_once()
    db.execute("ALTER TABLE t ADD c int DEFAULT 7")
    assert sent_by_a_run(pipeline) == ["UPDATE 4"]
    db.drop_slots()
    db.insert(5)
    assert sent_by_a_run(pipeline) == ["INSERT 5"]


def test_rows_that_cannot_be_named_are_reported_with_their_bounds(
    db: Database, pipeline: Pipeline
) -> None:
    create_partitioned(db)
    db.await_older_transactions()
    pipeline.configure({"kafka.schemaChangeTopic": f"{pipeline.name}-ddl"})
    pipeline.configure({"source.resyncAfterDdl": False})  # It would log a second event.
    pipeline.run_once()
    expire(pipeline)
    db.insert(13)
    pipeline.run_once()
    drop_high(db)
    assert sent_by_a_run(pipeline) == ["DELETE 13"]
    (event,) = (line for line in pipeline.runs[-2].log.splitlines() if "RowsUnknown" in line)
    for text in (event, pipeline.kafka.read(f"{pipeline.name}-ddl")[-1].value["ddl"]):
        assert "high" in text
        assert "20" in text.partition("high")[2]


@pytest.mark.parametrize("truncates", [True, False])
def test_a_table_without_a_key_is_not_doubled(
    db: Database, pipeline: Pipeline, truncates: bool
) -> None:
    db.create_table("t", "id int, v text")
    fill(db, 2)
    pipeline.configure({"kafka.canal.truncate": truncates})
    pipeline.run_once()
    expire(pipeline)
    db.execute("ALTER TABLE t ADD c int DEFAULT 7")
    assert sent_by_a_run(pipeline) == ["INSERT 1", "INSERT 2", "TRUNCATE"] * truncates
    assert ("ResyncIncomplete" in pipeline.runs[-2].log) != truncates


@BOTH_DELIVERIES
@pytest.mark.parametrize("running", [False, True])
def test_a_deleted_topic_is_refilled(copied: Pipeline, running: bool) -> None:
    worker = copied.start() if running else None
    copied.kafka.remove_topic(copied.topic())
    (worker or copied.start()).wait_for_log("the resync of public.t sent 3 changes")
    assert "TopicLost" in copied.runs[-1].log
    assert_replay_is_the_table(copied)


def test_a_topic_that_lost_its_last_records_is_completed(db: Database, copied: Pipeline) -> None:
    kept = copied.records()
    db.insert(4, 5, 6, 7)
    copied.run_once()
    copied.kafka.delete_topic(copied.topic())
    copied.kafka.create_topic(copied.topic(), 3)
    copied.kafka.restore(kept)
    assert sent_by_a_run(copied) == ["INSERT 4", "INSERT 5", "INSERT 6", "INSERT 7"]

"""vastcdc verify."""

import re

import pytest

from harness.copies import Churn, differences, fill, verdicts, verify, wait_until_mid_copy
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_truncate
from harness.source import Source
from harness.tampering import behind_the_stream, expire, write_foreign
from harness.wait import PATIENCE

pytestmark = ANY_DIALECT


@pytest.mark.slow
def test_three_faults_among_a_million_rows(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 1_000_000)
    worker = pipeline.start()
    pipeline.catch_up(timeout=5 * PATIENCE)
    worker.stop()
    with behind_the_stream(pipeline):
        db.execute(
            "INSERT INTO t VALUES (0, 'new')",
            "DELETE FROM t WHERE id = 500000",
            "UPDATE t SET v = 'altered' WHERE id = 999999",
        )
    verdict = verdicts(pipeline)["t"]
    assert (verdict["rows"], verdict["records"]) == (1_000_000, 1_000_000)
    assert [verdict[kind] for kind in ("missing", "extra", "differing")] == [
        {"count": 1, "keys": [{"id": id_}]} for id_ in ("0", "500000", "999999")
    ]


def test_the_report_for_people(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 3)
    pipeline.run_once()
    status, text = verify(pipeline)
    assert status == 0
    assert re.search(r"^public\.t +3 +3 +0 +0 +0$", text, re.MULTILINE)
    db.insert(4)
    status, text = verify(pipeline)
    assert status == 1
    assert 'missing: {"id":"4"}' in text
    assert "No worker is streaming" in text


def test_no_false_alarm_under_load_and_a_true_one(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.create_table("log", "id int, v text")
    for table in ("t", "log"):
        fill(db, 2000, table)
    pipeline.run_once()
    with behind_the_stream(pipeline):
        db.insert(5000, table="log")
    pipeline.start()
    with Churn(db, 2000, ["t", "log"]) as churn:
        for _ in range(4):
            churn.wait_for_more()
            found = verdicts(pipeline)
            assert found["t"]["agrees"], found
            assert [found["log"][kind]["count"] for kind in ("missing", "extra")] == [1, 0]


def test_a_history_with_every_kind_of_change(db: Database, pipeline: Pipeline) -> None:
    needs_truncate(db)
    db.create_table("t", "id int PRIMARY KEY, big text, gone int, n int", full=False)
    db.execute("ALTER TABLE t ALTER COLUMN big SET STORAGE EXTERNAL")
    db.insert(9)
    pipeline.configure({"tables.replicaIdentity": "KeyOnly", "snapshot.repair": []})
    pipeline.run_once()
    db.execute(
        "TRUNCATE t",
        "INSERT INTO t SELECT g, repeat('x', 50000), 1, 1 FROM generate_series(1, 4) g",
        "UPDATE t SET n = 2 WHERE id = 1",
        "UPDATE t SET id = 20, big = big || 'y' WHERE id = 2",
        "DELETE FROM t WHERE id = 3",
        "ALTER TABLE t DROP COLUMN gone, ADD COLUMN added text",
        "INSERT INTO t (id, added) VALUES (5, '新')",
    )
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 0)
    # The rows get the value without a change in the stream.
    db.execute("ALTER TABLE t ADD COLUMN filled int DEFAULT 7")
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 4)


@pytest.mark.only("postgres", reason="openGauss logs the large value again")
@pytest.mark.parametrize("message_format", ["canal", "debezium", "wal2json"])
def test_a_large_value_that_did_not_follow_its_key(
    db: Database, pipeline: Pipeline, message_format: str
) -> None:
    db.create_table(full=False)
    db.execute("ALTER TABLE t ALTER COLUMN v SET STORAGE EXTERNAL")
    db.execute("INSERT INTO t VALUES (1, repeat('x', 50000))")
    pipeline.configure({"tables.replicaIdentity": "KeyOnly", "kafka.format": message_format})
    pipeline.run_once()
    db.execute("UPDATE t SET id = 2")
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 1)
    pipeline.configure({"request": {"id": "1", "action": "Resync"}})
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 0)


def test_a_table_that_is_left_out_does_not_agree(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.run_once()
    db.create_table("later", "id int", full=False)
    status, text = verify(pipeline)
    assert status == 1
    assert "Not every table could be compared" in text
    assert "not streamed" in verdicts(pipeline)["later"]["notCompared"]


def test_a_table_that_waits_for_its_rule_does_not_agree(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure({"tables.rules": [{"match": "public.t", "maskColumns": {"v": "Redact"}}]})
    pipeline.run_once()
    db.create_table("later")
    db.insert(1, table="later")
    pipeline.run_once()
    found = verdicts(pipeline)
    assert (found["t"]["agrees"], found["later"]["agrees"]) == (True, False)
    assert "rule" in found["later"]["notCompared"]


def test_foreign_records_are_named_and_left_out(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 2)
    pipeline.run_once()
    ours = pipeline.records()[0]
    write_foreign(pipeline, (ours.raw_value or b"").replace(b'"v1"', b'"theirs"'))
    write_foreign(pipeline, b"\xff not JSON", {"vastcdc-position": ours.position})
    write_foreign(pipeline, None)
    verdict = verdicts(pipeline)["t"]
    assert verdict["agrees"]
    assert verdict["notes"][0].startswith("3 records of the topic are foreign")


def test_an_expired_history_is_named(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 5)
    pipeline.run_once()
    expire(pipeline)
    verdict = verdicts(pipeline)["t"]
    assert (verdict["missing"]["count"], verdict["unconfirmed"]) == (0, 5)
    assert "expired" in verdict["notes"][0]


def test_a_table_that_was_never_copied_is_named(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 5)
    db.await_older_transactions()
    pipeline.configure({"snapshot.mode": "Never"})
    pipeline.run_once()
    verdict = verdicts(pipeline)["t"]
    assert (verdict["missing"]["count"], verdict["unconfirmed"]) == (0, 5)
    assert "Never" in verdict["notes"][0]


def test_a_copy_that_is_under_way_is_not_judged(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 20_000)
    pipeline.configure({"snapshot.maxRowsPerSecond": 50})
    pipeline.start()
    wait_until_mid_copy(pipeline)
    verdict = verdicts(pipeline)["t"]
    assert (verdict["agrees"], verdict["missing"]["count"]) == (False, 0)
    assert "not finished" in verdict["notCompared"]


def test_a_table_that_cannot_be_read_is_not_taken_for_empty(
    source: Source, db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    fill(db, 5)
    pipeline.run_once()
    pipeline.connect_to(source.create_role())
    verdict = verdicts(pipeline)["t"]
    assert (verdict["agrees"], verdict["extra"]["count"]) == (False, 0)
    assert "GRANT SELECT" in verdict["notCompared"]


def test_a_pipeline_that_has_not_started(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.spawn(command="verify").fails_with("NotStarted")
    assert (db.slots(), db.publications(), pipeline.topics()) == ([], [], set())

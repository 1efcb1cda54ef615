"""The rows that were there before the stream."""

import json
import os
import pty
import re
from contextlib import closing

import pytest

from harness.copies import assert_replay_is_the_table, fill, is_copied, wait_until_mid_copy
from harness.database import Database
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.pipeline import Pipeline
from harness.publications import needs_partitions, needs_postgres

pytestmark = ANY_DIALECT


@pytest.mark.only("postgres", "standin", "external", reason="runs on every target")
@BOTH_DELIVERIES
def test_rows_come_once_and_then_the_changes(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 3000)
    worker = pipeline.start()
    db.execute("UPDATE t SET v = 'new' WHERE id = 7")  # The first chunk is sure to have this row.
    records = pipeline.records()
    copied = [record for record in records if is_copied(record)]
    (update,) = (record for record in records if not is_copied(record))
    assert [record.row for record in copied] == [
        {"id": str(n), "v": f"v{n}"} for n in range(1, 3001)
    ]
    assert {record.value["type"] for record in copied} == {"INSERT"}
    assert update.value["old"] == [{"v": "v7"}]
    assert update.position > copied[6].position
    assert len({record.position for record in records}) == 3001
    worker.stop()
    pipeline.run_once()
    assert pipeline.records() == records


def test_stdout_marks_copied_rows(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 2)
    lines = [json.loads(line) for line in pipeline.run_once("--stdout").output.splitlines()]
    assert [(line["key"]["id"], line["headers"]["vastcdc-snapshot"]) for line in lines] == [
        ("1", "true"),
        ("2", "true"),
    ]


KEYS = {
    "composite": ("a int, b text, PRIMARY KEY (b, a)", "g % 7, 'k' || (g - g % 7)"),
    "text": (
        "a text PRIMARY KEY, b int",
        "substr('''\\键B a', g % 6 + 1, 1) || g, g",
    ),
    "uuid": ("a uuid PRIMARY KEY, b int", "md5(g::text)::uuid, g"),
    "float": ("a float8 PRIMARY KEY, b int", "g / 3.0::float8, g"),
    "time": ("a timestamptz PRIMARY KEY, b int", "now() + g * interval '1 microsecond', g"),
}


@pytest.mark.parametrize("kind", KEYS)
def test_a_copy_goes_on_after_its_last_key(db: Database, pipeline: Pipeline, kind: str) -> None:
    columns, values = KEYS[kind]
    db.create_table("t", columns)
    db.execute(f"INSERT INTO t SELECT {values} FROM generate_series(1, 2000) g")
    resume_once(pipeline)


def resume_once(pipeline: Pipeline, rows: int = 2000) -> None:
    pipeline.configure({"snapshot.maxRowsPerSecond": 100})
    worker = pipeline.start()
    wait_until_mid_copy(pipeline)
    worker.kill()
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    records = pipeline.records()
    assert len({record.commit_end for record in records}) > 1, "it was copied in one chunk"
    assert len(records) == len({record.raw_key for record in records}) == rows


@pytest.mark.only("postgres", reason="needs the citext extension")
def test_a_key_whose_order_is_not_that_of_its_text(db: Database, pipeline: Pipeline) -> None:
    db.execute("CREATE EXTENSION citext")
    db.create_table("t", "a citext PRIMARY KEY")
    db.copy("t", (f"{'a' if n < 900 else 'B'}{n}" for n in range(2000)))
    resume_once(pipeline)


def test_a_partitioned_table_is_copied_under_its_own_name(db: Database, pipeline: Pipeline) -> None:
    needs_partitions(db)
    table = "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)"
    if db.is_opengauss:
        parts = "PARTITION a VALUES LESS THAN (30), PARTITION b VALUES LESS THAN (MAXVALUE)"
        db.execute(f"{table} ({parts})")
    else:
        db.execute(
            table,
            "CREATE TABLE a PARTITION OF t FOR VALUES FROM (0) TO (30)",
            "CREATE TABLE b PARTITION OF t DEFAULT",
        )
    fill(db, 2000)
    pipeline.configure({"tables.replicaIdentity": "SetFull"})
    resume_once(pipeline)
    assert pipeline.topics() == {pipeline.topic()}


@pytest.mark.only("postgres", reason="openGauss has no inheritance")
def test_an_heir_keeps_its_rows_to_itself(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.execute("CREATE TABLE heir () INHERITS (t)")
    db.insert(1)
    db.insert(2, table="heir")
    pipeline.configure({"tables.include": ["public.t"]})
    pipeline.run_once()
    assert pipeline.ids() == [1]


def test_a_table_without_a_key_keeps_its_twins(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int, v text")
    db.execute("INSERT INTO t SELECT g % 10, NULL FROM generate_series(1, 20000) g")
    pipeline.run_once()
    assert_replay_is_the_table(pipeline)


def test_many_tables_share_their_windows(db: Database, pipeline: Pipeline) -> None:
    for number in range(12):
        db.create_table(f"t{number}")
        fill(db, number, f"t{number}")
    pipeline.configure({"kafka.topic": pipeline.topic()})
    pipeline.run_once()
    records = pipeline.records()
    assert len(records) == len({record.position for record in records}) == 66
    assert len({record.commit_end for record in records}) < 11


def test_generated_and_dropped_columns_are_left_out_as_the_stream_leaves_them(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table(
        "t", "id int PRIMARY KEY, gone int, twice int GENERATED ALWAYS AS (id * 2) STORED"
    )
    db.execute("ALTER TABLE t DROP COLUMN gone")
    db.insert(1)
    pipeline.start()
    db.insert(2)
    copied, streamed = pipeline.records()
    assert (list(copied.row), is_copied(copied)) == (list(streamed.row), True)


@pytest.mark.only("postgres", reason="needs PostgreSQL 15's publications")
def test_what_a_publication_holds_back_is_not_copied(db: Database, pipeline: Pipeline) -> None:
    needs_postgres(db, 15)
    db.create_table(full=False)
    fill(db, 4)
    db.execute("CREATE PUBLICATION narrow FOR TABLE t (id) WHERE (id > 2)")
    pipeline.configure(
        {
            "source.publication": {"name": "narrow", "manage": False},
            "tables.replicaIdentity": "KeyOnly",
        }
    )
    pipeline.run_once()
    assert [record.row for record in pipeline.records()] == [{"id": "3"}, {"id": "4"}]


def test_other_tables_stream_during_a_copy_that_keeps_its_pace(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    db.create_table("small")
    fill(db, 100_000)
    db.execute("ANALYZE t")
    pipeline.configure({"snapshot.maxRowsPerSecond": 200})
    worker = pipeline.start()
    wait_until_mid_copy(pipeline, 300)
    db.insert(1, table="small")
    worker.wait_for("the other table's row", lambda: pipeline.kafka.read(pipeline.topic("small")))
    worker.stop()
    sent_at = sorted(record.value["ts"] for record in pipeline.records())
    # Chunks have 20 rows. The first may wait for the stream, and then two more follow it closely.
    assert 300 <= len(sent_at) <= 200 * (sent_at[-1] - sent_at[0]) / 1000 + 3 * 20


@pytest.mark.parametrize("mode", ["Initial", "Never"])
def test_tables_that_come_later(db: Database, pipeline: Pipeline, mode: str) -> None:
    for table in ("t", "asked"):
        db.create_table(table)
        fill(db, 2, table)
    db.await_older_transactions()
    pipeline.configure({"snapshot.mode": mode, "tables.include": ["public.t*"]})
    worker = pipeline.start()
    db.execute(
        "CREATE TABLE t2 (id int PRIMARY KEY); ALTER TABLE t2 REPLICA IDENTITY FULL;"
        " INSERT INTO t2 VALUES (1), (2)"
    )
    worker.wait_for_log("finished reading public.t2")
    worker.stop()
    pipeline.configure({"tables.include": ["public.t*", "public.asked"]})
    pipeline.run_once()
    expected = [1, 2] if mode == "Initial" else []
    assert [pipeline.ids(table) for table in ("t", "asked", "t2")] == [expected, expected, [1, 2]]


def test_a_new_table_of_a_publication_for_all_comes_once(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    pipeline.configure({"source.publication": {"name": "everything", "manage": False}})
    worker = pipeline.start()
    db.create_table("log", "id int, v text")
    fill(db, 5, "log")
    worker.wait_for_log("finished reading public.log")
    db.insert(6, table="log")
    assert_replay_is_the_table(pipeline, "log")


@pytest.mark.parametrize("delivery", ["AtLeastOnce"])
def test_a_deleted_checkpoint_loses_no_delete(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 3)
    pipeline.run_once()
    db.execute("DELETE FROM t WHERE id = 2")
    pipeline.checkpoint_file.unlink()
    pipeline.run_once()
    assert_replay_is_the_table(pipeline)


def test_a_terminal_shows_a_bar(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    # The estimate has five digits even if the insert's counts come after ANALYZE, and double it.
    fill(db, 40_000)
    db.execute("ANALYZE t")
    pipeline.configure({"snapshot.maxRowsPerSecond": 100})
    screen, terminal = pty.openpty()
    with closing(os.fdopen(screen, "rb", buffering=0)) as reader, os.fdopen(terminal):
        pipeline.env["TERM"] = "xterm"
        pipeline.launcher = ["sh", "-c", f'exec "$@" 2>{os.ttyname(terminal)}', "sh"]
        os.set_blocking(screen, False)
        shown = bytearray()

        def has_bar() -> object:
            more = reader.read() or b""
            print(more.decode(errors="replace"), end="")  # It is the worker's log too.
            shown.extend(more)
            return re.search(rb"\[[#.]{20}\] +\d+% +\d+ of about \d{5} rows +[\d:]+ left", shown)

        worker = pipeline.spawn()
        worker.wait_for("a bar with a time", has_bar)
        worker.kill()

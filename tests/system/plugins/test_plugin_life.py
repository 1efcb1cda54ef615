"""Copies, restarts, new tables, verify and drop with each plugin, and no publication."""

from collections.abc import Callable

import pytest

from harness.copies import (
    Churn,
    assert_replay_is_the_table,
    differences,
    fill,
    is_copied,
    verdicts,
    wait_until_mid_copy,
)
from harness.database import Database
from harness.marks import ANY_DIALECT, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.source import Source

pytestmark = ANY_DIALECT


@EXACTLY_ONCE
def test_a_copy_under_writes_and_kills_then_verify_and_drop(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    db.create_table("keyless", "id int, v text")
    fill(db, 3000)
    fill(db, 300, "keyless")
    pipeline.configure({"snapshot.maxRowsPerSecond": 1000})
    pipeline.spawn()
    with Churn(db, 3000, ("t", "keyless"), writers=4) as churn:
        wait_until_mid_copy(pipeline)
        for _ in range(2):
            churn.wait_for_more()
            pipeline.runs[-1].kill()
            db.wait_until_slots_are_free()
            pipeline.start()
        pipeline.catch_up()
        assert differences(pipeline) == (0, 0, 0)
    for table in ("t", "keyless"):
        assert_replay_is_the_table(pipeline, table)
        positions = [record.position for record in pipeline.records(table)]
        assert len(positions) == len(set(positions))
    assert db.publications() == []

    pipeline.runs[-1].stop()
    pipeline.spawn(command="drop").succeeds()
    assert db.slots() == []
    assert not pipeline.checkpoint_file.exists()


def test_tables_come_go_and_are_renamed(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.create_table("skipped")
    pipeline.configure({"tables.exclude": ["public.skipped"]})
    worker = pipeline.start()
    db.create_table("unfit", "id int, v text", full=False)
    db.create_table("later", "id int, v text")
    with Churn(db, 50, ("t", "later", "unfit", "skipped"), writers=2) as churn:
        worker.wait_for_log("finished reading public.later")
        churn.wait_for_more()
    assert "public.unfit is left out" in worker.log
    assert_replay_is_the_table(pipeline, "later")
    assert pipeline.topics() == {pipeline.topic("t"), pipeline.topic("later")}
    compared = {name: not verdict["notCompared"] for name, verdict in verdicts(pipeline).items()}
    assert compared == {"t": True, "later": True, "unfit": False}

    # While no worker runs, another table takes the name.
    worker.stop()
    db.wait_until_slots_are_free()
    db.execute("INSERT INTO later VALUES (101, 'old')", "ALTER TABLE later RENAME TO moved")
    db.execute("INSERT INTO moved VALUES (102, 'moved')")
    db.create_table("later", "id int, v text")
    db.execute("INSERT INTO later VALUES (103, 'new')")
    pipeline.run_once()
    assert [r.row["v"] for r in pipeline.records("later") if not is_copied(r)][-1] == "old"
    for table in ("later", "moved"):
        assert_replay_is_the_table(pipeline, table)


def test_a_table_that_is_asked_for_later_starts_then(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.create_table("later", full=False)
    db.insert(1, 2, table="later")
    fields = {"snapshot.mode": "Never", "tables.replicaIdentity": "SetFull"}
    pipeline.configure(fields | {"tables.include": ["public.t"]})
    pipeline.run_once()
    db.execute("DELETE FROM later WHERE id = 1")  # It logs only the key.
    pipeline.configure({"tables.include": ["public.*"]})
    pipeline.run_once()
    db.execute("DELETE FROM later")
    pipeline.run_once()
    assert pipeline.ids("later") == [2]


def test_a_modifier_that_changes_while_streaming(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, v varchar(5)")
    pipeline.start()
    pipeline.catch_up()
    db.insert(1)
    pipeline.catch_up()
    db.execute("ALTER TABLE t ALTER COLUMN v TYPE varchar(9)")
    db.insert(2)
    types = [
        record.value["mysqlType"]["v"] for record in pipeline.records() if not is_copied(record)
    ]
    assert types == ["varchar(5)", "varchar(9)"]


def test_rows_written_with_the_ddl_arrive(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 3)
    pipeline.run_once()
    db.execute("ALTER TABLE t ADD COLUMN w int; UPDATE t SET w = id")
    pipeline.run_once()
    assert_replay_is_the_table(pipeline, columns=("id", "v", "w"))


def test_truncate_is_sent_or_repaired(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 3)
    pipeline.run_once()
    db.execute("TRUNCATE t; INSERT INTO t VALUES (9, 'after')")
    pipeline.run_once()
    assert_replay_is_the_table(pipeline)


def test_a_role_that_owns_nothing(source: Source, db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, v varchar(9)")
    fill(db, 2)
    role = source.create_role()
    db.execute(f"GRANT SELECT ON t TO {role.user}")
    pipeline.connect_to(role)
    pipeline.run_once()
    db.insert(3)
    pipeline.run_once()
    assert pipeline.ids() == [1, 2, 3]


def test_a_transaction_of_several_batches(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.run_once()
    db.execute("INSERT INTO t SELECT g, repeat('x', 1000) FROM generate_series(1, 3000) g")
    db.insert(3001)
    pipeline.run_once()
    assert pipeline.ids() == list(range(1, 3002))


def test_nan_is_sent_or_refused(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, nullable float8, needed float8 NOT NULL")
    worker = pipeline.spawn("--exit-when-caught-up")
    if worker.wait() == 0:
        db.execute("INSERT INTO t VALUES (1, 'NaN', 'Infinity'), (2, NULL, 0)")
        pipeline.run_once()
        rows = [list(record.row.values()) for record in pipeline.records()]
        assert rows == [["1", "NaN", "Infinity"], ["2", None, "0.0"]]
        return
    assert '"nullable" of public.t' in worker.fails_with("PluginUnsupported")
    db.execute("ALTER TABLE t DROP COLUMN nullable")
    worker = pipeline.start()
    db.execute("ALTER TABLE t ADD COLUMN later numeric; INSERT INTO t VALUES (1, 0, 'NaN')")
    assert "later" in worker.fails_with("BadValue")
    assert pipeline.records() == []


def test_the_databases_settings_change_no_value(db: Database, pipeline: Pipeline) -> None:
    columns = "id int PRIMARY KEY, moment timestamptz, ratio float8 NOT NULL, bytes bytea"
    db.create_table("t", columns)
    alter = f"ALTER DATABASE {db.name} SET"
    db.execute(f"{alter} TimeZone = 'America/Lima'", f"{alter} extra_float_digits = -3")
    db.execute(f"{alter} DateStyle = 'German'", f"{alter} bytea_output = 'escape'")
    pipeline.run_once()
    db.execute(r"INSERT INTO t VALUES (1, '2024-03-01 20:00+00', 0.30000000000000004, '\xff')")
    pipeline.run_once()
    (record,) = pipeline.records()
    assert list(record.row.values()) == ["1", "2024-03-01 20:00:00", "0.30000000000000004", "\xff"]


@pytest.mark.parametrize("name", ["wal2json", "mppdb_decoding"])
def test_a_plugin_that_the_server_lacks(
    db: Database, make_pipeline: Callable[[Database], Pipeline], name: str
) -> None:
    if db.has_plugin(name):
        pytest.skip(f"the server has {name}")
    db.create_table()
    pipeline = make_pipeline(db)
    pipeline.configure({"source.plugin": name})
    assert "source.plugin" in pipeline.spawn().fails_with("PluginUnsupported")
    assert (db.slots(), db.publications()) == ([], [])

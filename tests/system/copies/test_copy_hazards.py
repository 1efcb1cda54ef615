"""What can make a table look shorter than it is, or make the application wait."""

import pytest

from harness.copies import assert_replay_is_the_table, fill, replay, wait_until_mid_copy
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_postgres
from harness.source import Source
from harness.wait import wait_for
from harness.worker import Worker

pytestmark = ANY_DIALECT


def as_a_mere_reader(source: Source, db: Database, pipeline: Pipeline, tables: str) -> str:
    """Returns the role, which may replicate and nothing else."""
    role = source.create_role()
    db.execute(f"CREATE PUBLICATION theirs FOR {tables}")
    pipeline.connect_to(role)
    pipeline.configure({"source.publication": {"name": "theirs", "manage": False}})
    return role.user


def test_a_missing_select_right(source: Source, db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 3)
    as_a_mere_reader(source, db, pipeline, "TABLE t")
    text = pipeline.spawn().fails_with("TableUnreadable")
    db.execute(text[text.index("GRANT") : text.rindex(";")])
    pipeline.run_once()
    assert pipeline.ids() == [1, 2, 3]


def test_row_level_security(source: Source, db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 3)
    role = as_a_mere_reader(source, db, pipeline, "TABLE t")
    db.execute(f"GRANT SELECT ON t TO {role}", "ALTER TABLE t ENABLE ROW LEVEL SECURITY")
    assert "row-level security" in pipeline.spawn().fails_with("TableUnreadable")
    db.execute("ALTER TABLE t DISABLE ROW LEVEL SECURITY")
    pipeline.run_once()
    assert pipeline.ids() == [1, 2, 3]


def test_a_new_table_that_cannot_be_read_stalls_nothing(
    source: Source, db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    role = as_a_mere_reader(source, db, pipeline, "ALL TABLES")
    db.execute(f"GRANT SELECT ON t TO {role}")
    worker = pipeline.start()
    db.create_table("later")
    fill(db, 2, "later")
    worker.wait_for_log("TableUnreadable")
    db.insert(1)
    worker.wait_for("the other table's row", lambda: pipeline.kafka.read(pipeline.topic()))
    db.execute(f"GRANT SELECT ON later TO {role}")
    assert pipeline.ids("later") == [1, 2]


def mid_copy(db: Database, pipeline: Pipeline) -> Worker:
    """At its pace, the copy would take minutes."""
    db.create_table()
    fill(db, 20_000)
    pipeline.configure({"snapshot.maxRowsPerSecond": 50, "checkpoint.interval": "100ms"})
    worker = pipeline.start()
    wait_until_mid_copy(pipeline)
    return worker


ALTERATIONS = {
    "truncated": "TRUNCATE t; INSERT INTO t VALUES (0, 'a'), (30000, 'b')",
    "rewritten": "ALTER TABLE t ALTER COLUMN v TYPE varchar(20) USING v || '!'",
    "given another key": "ALTER TABLE t DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (v)",
}


@pytest.mark.parametrize("how", ALTERATIONS)
def test_a_table_that_is_altered_mid_copy(db: Database, pipeline: Pipeline, how: str) -> None:
    worker = mid_copy(db, pipeline)
    # Well under the 30 s for which a chunk would otherwise hold its lock.
    db.execute("SET statement_timeout = '15s'", ALTERATIONS[how])
    worker.wait_for_log("its copy starts over")
    worker.stop()
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    if how == "given another key":
        assert len({r.raw_key for r in pipeline.records() if "v" in r.key}) == 20_000
    else:
        assert_replay_is_the_table(pipeline)


def test_a_column_that_is_added_mid_copy(db: Database, pipeline: Pipeline) -> None:
    worker = mid_copy(db, pipeline)
    db.execute("ALTER TABLE t ADD COLUMN more int")
    worker.stop()
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    records = pipeline.records()
    assert [int(record.key["id"]) for record in records] == list(range(1, 20_001))
    assert (list(records[0].row), list(records[-1].row)) == (["id", "v"], ["id", "v", "more"])


def test_a_table_that_is_dropped_mid_copy(db: Database, pipeline: Pipeline) -> None:
    db.create_table("other")
    worker = mid_copy(db, pipeline)
    db.execute("DROP TABLE t")
    worker.wait_for_log("public.t was dropped or left out before its copy was finished")
    db.insert(1, table="other")
    assert pipeline.ids("other") == [1]
    worker.wait_for_log("the resync of public.t sent")
    records = pipeline.records()
    assert records
    assert not replay(records)


def test_a_key_that_moves_behind_the_copy(db: Database, pipeline: Pipeline) -> None:
    worker = mid_copy(db, pipeline)
    db.execute("UPDATE t SET id = 0 WHERE id = 20000")
    end = db.wal_position()
    worker.wait_for("the update", lambda: pipeline.position() >= end)
    worker.stop()
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    assert_replay_is_the_table(pipeline)


def test_a_copy_waits_for_a_writer_and_holds_up_no_other(db: Database, pipeline: Pipeline) -> None:
    for table in ("t", "other"):
        db.create_table(table)
        fill(db, 2, table)
    pipeline.configure({"snapshot.mode": "Never"})
    pipeline.run_once()
    pipeline.configure({"request": {"id": "1", "action": "Snapshot"}})
    with db.another_session() as writer:
        writer.execute("BEGIN", "DELETE FROM t WHERE id = 1")
        worker = pipeline.start()
        worker.wait_for_log("finished reading public.other")
        assert "finished reading public.t:" not in worker.log
        writer.execute("COMMIT")
    assert_replay_is_the_table(pipeline)


@pytest.mark.only("postgres", reason="openGauss has no such setting for a database")
def test_a_short_limit_on_idle_transactions(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 10)
    db.execute(f"ALTER DATABASE {db.name} SET idle_in_transaction_session_timeout = '50ms'")
    pipeline.configure({"snapshot.maxRowsPerSecond": 5})
    assert pipeline.run_once().connects == 1
    assert pipeline.ids() == list(range(1, 11))


@pytest.mark.only("postgres", reason="needs an ICU collation")
def test_a_key_that_is_collated_anew_mid_copy(db: Database, pipeline: Pipeline) -> None:
    if not db.rows("SELECT 1 FROM pg_collation WHERE collname = 'en-x-icu'"):
        pytest.skip("the server was built without ICU")
    db.create_table("t", "id text PRIMARY KEY")
    db.copy("t", (f"{'B' if n < 9000 else 'a'}{n}" for n in range(10_000)))
    pipeline.configure({"snapshot.maxRowsPerSecond": 50})
    worker = pipeline.start()
    wait_until_mid_copy(pipeline)
    worker.stop()
    db.execute('ALTER TABLE t ALTER COLUMN id TYPE text COLLATE "en-x-icu"')
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    assert_replay_is_the_table(pipeline, columns=["id"])


@pytest.mark.only("external", reason="needs openGauss's partitions")
def test_a_copy_gives_way_to_the_ddl_of_a_partition(db: Database, pipeline: Pipeline) -> None:
    if not db.is_opengauss:
        pytest.skip("PostgreSQL's partitions are tables")
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)"
        " (PARTITION a VALUES LESS THAN (30000), PARTITION b VALUES LESS THAN (MAXVALUE))"
    )
    fill(db, 20_000)
    pipeline.configure({"snapshot.maxRowsPerSecond": 50, "tables.replicaIdentity": "SetFull"})
    worker = pipeline.start()
    wait_until_mid_copy(pipeline)

    def gave_way() -> bool:
        db.execute("ALTER TABLE t TRUNCATE PARTITION b UPDATE GLOBAL INDEX")
        return "gives way" in worker.log

    worker.wait_for("the copy to give way", gave_way)


@pytest.mark.only("postgres", reason="needs PostgreSQL 15's row filters")
def test_a_read_that_is_given_up_is_cancelled_on_the_server(
    db: Database, pipeline: Pipeline
) -> None:
    needs_postgres(db, 15)
    db.create_table(full=False)
    fill(db, 100_000)
    # No row passes this filter, and it would take hours to find that out.
    db.execute("CREATE PUBLICATION slow FOR TABLE t WHERE (length(repeat('x', 9000000 + id)) < 0)")
    pipeline.configure(
        {
            "source.publication": {"name": "slow", "manage": False},
            "tables.replicaIdentity": "KeyOnly",
        }
    )
    reading = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND state = 'active'"
        " AND query ~ '^(DECLARE|FETCH)'"
    )
    worker = pipeline.spawn()
    worker.wait_for("the read", lambda: db.rows(reading))
    worker.stop()
    wait_for("the read to end", lambda: not db.rows(reading))

"""openGauss overlooks DDL if it starts to decode after it, while an older transaction runs."""

import itertools
import json
from collections.abc import Callable, Iterator

import pytest

from harness.copies import is_copied
from harness.database import Database, parse_lsn
from harness.pipeline import Pipeline
from harness.source import Source
from harness.wait import PATIENCE, wait_for

pytestmark = [
    pytest.mark.only("external", reason="only openGauss's own decoding has the fault"),
    pytest.mark.parametrize("plugin", ["pgoutput", "mppdb_decoding"]),
    # A new slot would wait for the transaction that another of these tests keeps open.
    pytest.mark.xdist_group("long transactions"),
]

RANGES = "PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (1))"
DAYS = "PARTITION BY RANGE (day) INTERVAL ('1 day') (PARTITION old VALUES LESS THAN ('2020-01-01'))"
# Each table, what follows its columns, and its maintenance.
MAINTENANCE = {
    "vacuumed": ("", "VACUUM FULL vacuumed"),
    "truncated": ("", "TRUNCATE truncated"),
    "modified": ("", "ALTER TABLE modified MODIFY v varchar(9)"),
    "widened": ("", "ALTER TABLE widened ADD COLUMN w int DEFAULT 7"),
    "ranged": (RANGES, "ALTER TABLE ranged ADD PARTITION high VALUES LESS THAN (99)"),
    "daily": (DAYS, "INSERT INTO daily (id) VALUES (0)"),
}


@pytest.fixture
def pipeline(plugin: str, db: Database, make_pipeline: Callable[[Database], Pipeline]) -> Pipeline:
    if not db.is_opengauss:
        pytest.skip("PostgreSQL decodes from a stored snapshot")
    for table, (partitions, _) in MAINTENANCE.items():
        db.execute(
            f"CREATE TABLE {table} (id int PRIMARY KEY, v text, day timestamp DEFAULT '2024-03-01')"
            f" {partitions}; ALTER TABLE {table} REPLICA IDENTITY FULL"
        )
    db.create_table("unrelated")
    made = make_pipeline(db)
    # Before 6.0, those resyncs would bring the rows that the stream must have.
    made.configure({"source.plugin": plugin, "source.resyncAfterDdl": False})
    made.start()
    return made


@pytest.fixture
def older(source: Source, pipeline: Pipeline) -> Iterator[Database]:
    """A transaction in another database, during which each table has had its maintenance."""
    with source.admin.another_session() as session:
        session.execute("BEGIN", "SELECT txid_current()")
        pipeline.database.execute(*(statement for _, statement in MAINTENANCE.values()))
        yield session


def log_running_transactions(db: Database) -> None:
    db.execute("CHECKPOINT", "INSERT INTO unrelated SELECT count(*) FROM unrelated")


def restart_lsn(db: Database) -> int:
    query = "SELECT restart_lsn FROM pg_replication_slots WHERE database = current_database()"
    return parse_lsn(db.value(query))


def write_while_stopped(pipeline: Pipeline, id_: int) -> None:
    db = pipeline.database
    pipeline.runs[-1].kill()
    db.wait_until_slots_are_free()
    log_running_transactions(db)
    db.execute("ANALYZE unrelated")
    for table in MAINTENANCE:
        db.insert(id_, table=table)


def assert_all_were_streamed(pipeline: Pipeline, ids: list[int]) -> None:
    for table in MAINTENANCE:
        records = pipeline.records(table)
        rows = [record.row for record in records if record.value["type"] == "INSERT"]
        assert [row["id"] for row in rows if row["id"] != "0"] == list(map(str, ids)), table
        assert not any(map(is_copied, records)), table
    assert pipeline.records("widened")[-1].row["w"] == "7"


def test_a_restart_during_the_older_transaction_or_after_it_loses_nothing(
    db: Database, pipeline: Pipeline, older: Database
) -> None:
    maintained = db.wal_position()
    for _ in range(3):
        log_running_transactions(db)
        pipeline.catch_up()
    write_while_stopped(pipeline, 1)
    worker = pipeline.start()
    assert_all_were_streamed(pipeline, [1])

    # The slot's first step across the DDL ends where a start would overlook it.
    older.execute("COMMIT")
    worker.wait_for("the slot to move", lambda: db.slot().confirmed > maintained, 3 * PATIENCE)
    write_while_stopped(pipeline, 2)
    pipeline.start()
    assert_all_were_streamed(pipeline, [1, 2])


def test_a_slot_that_an_earlier_release_moved_too_far_brings_a_copy(
    db: Database, pipeline: Pipeline, older: Database
) -> None:
    maintained = db.wal_position()
    # The transactions of other tests would keep the slot from moving too far.
    others = (
        "SELECT count(*) FROM pg_get_running_xacts() WHERE gxid::text::bigint"
        f" BETWEEN 1 AND {db.value('SELECT txid_current()')}"
    )
    wait_for("all but the older transaction to end", lambda: db.value(others) == 1)
    steps = []
    for _ in range(3):
        log_running_transactions(db)
        pipeline.catch_up()
        steps.append(pipeline.checkpoint()["progress"]["offset"]["token"])
    pipeline.runs[-1].kill()
    db.wait_until_slots_are_free()
    db.execute(*(f"SELECT pg_replication_slot_advance('{db.slot().name}', '{s}')" for s in steps))
    assert restart_lsn(db) > maintained
    checkpoint = pipeline.checkpoint()
    del checkpoint["sourceState"]["safeRestarts"]  # Version 1 had none.
    pipeline.checkpoint_file.write_text(json.dumps(checkpoint))
    write_while_stopped(pipeline, 1)

    worker = pipeline.start()
    worker.wait_for_log("DdlOverlooked: the server may leave out changes to public.vacuumed")
    older.execute("COMMIT")
    # The stream that follows has these changes, also where it repeats the one that left them out.
    ids = itertools.count(2)

    def write_until_reconnected() -> bool:
        db.insert(next(ids), table="vacuumed")
        return worker.connects > 1

    worker.wait_for("a safe stream", write_until_reconnected, 3 * PATIENCE)
    pipeline.catch_up()
    for table in MAINTENANCE:
        sent = {record.key["id"] for record in pipeline.records(table) if record.raw_key}
        assert sent == set(db.column(f"SELECT id::text FROM {table}")), table
    assert pipeline.records("widened")[-1].row["w"] == "7"
    assert not any(map(is_copied, pipeline.records("unrelated")))


def test_a_table_that_is_published_while_it_is_written(
    plugin: str, db: Database, pipeline: Pipeline
) -> None:
    if plugin != "pgoutput":
        pytest.skip("only pgoutput has a publication")
    name = db.slot().name
    pipeline.runs[-1].stop()
    db.wait_until_slots_are_free()
    pipeline.configure({"source.publication": {"name": name, "manage": False}})
    db.create_table("later")
    worker = pipeline.start()
    with db.another_session() as writer:
        writer.execute("BEGIN", "INSERT INTO later VALUES (1, 'a')")
        db.execute(f"ALTER PUBLICATION {name} ADD TABLE later")
        writer.execute("COMMIT")
    ids = itertools.count(2)

    def write_until_copied() -> bool:
        db.insert(next(ids), table="later")
        return "finished reading public.later" in worker.log

    worker.wait_for("the copy", write_until_copied, 3 * PATIENCE)
    db.insert(last := next(ids), table="later")
    assert set(pipeline.ids("later")) == set(range(1, last + 1))

"""DDL that these plugins show nothing of: among rows, out of the order of ids, or unlogged."""

import base64

import pytest

from harness.copies import assert_replay_is_the_table, fill, is_copied
from harness.database import Database
from harness.kafka import Record
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_rows_after_ddl

pytestmark = ANY_DIALECT
ATTACH = "ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20)"


def streamed(pipeline: Pipeline, table: str = "t") -> list[Record]:
    """What has arrived so far. It waits for no checkpoint."""
    records = pipeline.kafka.read(pipeline.topic(table))
    return sorted((r for r in records if not is_copied(r)), key=lambda record: record.position)


def start_with_rare_polls(pipeline: Pipeline) -> None:
    pipeline.run_once()
    pipeline.configure({"checkpoint.interval": "10s"})
    pipeline.start()


def write(pipeline: Pipeline, statement: str) -> None:
    """Commits it, and waits for its first change to t. So the worker is never behind."""
    before = len(streamed(pipeline))
    pipeline.database.execute(statement)
    pipeline.runs[-1].wait_for("a record", lambda: len(streamed(pipeline)) > before)


@pytest.fixture
def partitioned(db: Database, plugin: str) -> None:
    """t has the partition low, and high could be another."""
    if db.is_opengauss:
        pytest.skip("openGauss's partitions are not tables")
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10)",
        "CREATE SCHEMA other",
        "SET search_path = public, other",
        "ALTER TABLE t REPLICA IDENTITY FULL; ALTER TABLE low REPLICA IDENTITY FULL",
    )
    db.create_table("other.high")


@pytest.mark.usefixtures("partitioned")
def test_attach_and_detach_among_rows(pipeline: Pipeline) -> None:
    start_with_rare_polls(pipeline)
    write(pipeline, "INSERT INTO high VALUES (11); INSERT INTO t VALUES (1)")
    write(pipeline, f"{ATTACH}; INSERT INTO t VALUES (2)")
    write(pipeline, "INSERT INTO t VALUES (12), (3)")
    write(pipeline, "ALTER TABLE t DETACH PARTITION high; INSERT INTO t VALUES (4)")
    write(pipeline, "INSERT INTO high VALUES (13); INSERT INTO t VALUES (5)")
    assert [int(record.key["id"]) for record in streamed(pipeline)] == [1, 2, 12, 3, 4, 5]


@pytest.mark.usefixtures("partitioned")
def test_a_table_that_is_attached_brings_its_rows_but_not_its_past(
    db: Database, pipeline: Pipeline
) -> None:
    pipeline.run_once()
    db.execute(
        "CREATE TABLE born PARTITION OF t FOR VALUES FROM (20) TO (30);"
        " ALTER TABLE born REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, 'a'), (21, 'b')"
    )
    assert "resync" not in pipeline.run_once().log
    db.execute("INSERT INTO high VALUES (1, 'x'), (11, 'c')", "DELETE FROM high WHERE id = 1")
    # In a subtransaction, whose id the stream never shows.
    db.execute(f"BEGIN; SAVEPOINT s; {ATTACH}; INSERT INTO t VALUES (12, 'd'); COMMIT")
    assert "has gained the partition" in pipeline.run_once().log
    db.insert(13)
    assert "resync" not in pipeline.run_once().log
    assert [int(record.key["id"]) for record in streamed(pipeline)] == [1, 21, 13]
    assert_replay_is_the_table(pipeline)
    db.execute("ALTER TABLE t DETACH PARTITION high", ATTACH)
    assert "the resync of public.t sent 0 changes" in pipeline.run_once().log


def test_a_key_and_a_scale_that_change_among_rows(db: Database, pipeline: Pipeline) -> None:
    needs_rows_after_ddl(db)
    db.create_table("t", "id int PRIMARY KEY, k int NOT NULL, n numeric(9,1) NOT NULL")
    pipeline.configure({"kafka.format": "debezium", "kafka.debezium.schemas": True})
    start_with_rare_polls(pipeline)
    scale = "ALTER TABLE t ALTER COLUMN n TYPE numeric"
    write(pipeline, "INSERT INTO t VALUES (1, 1, 0.5)")
    write(
        pipeline,
        "ALTER TABLE t DROP CONSTRAINT t_pkey; ALTER TABLE t ADD PRIMARY KEY (k);"
        " INSERT INTO t VALUES (2, 2, 0.5)",
    )
    write(pipeline, f"{scale}(11,3); INSERT INTO t VALUES (3, 3, 0.125)")
    last = "(13,5)" if db.is_opengauss else "(9,0)"  # Mode A cannot narrow a column with rows.
    write(pipeline, f"INSERT INTO t VALUES (4, 4, 0.125); {scale}{last}")
    records = streamed(pipeline)
    assert [list(record.key["payload"]) for record in records] == [["id"], ["k"], ["k"], ["k"]]
    assert [decimal_of(record) for record in records] == [0.5, 0.5, 0.125, 0.125]


def decimal_of(record: Record) -> float:
    value = record.value["payload"]["after"]["n"]
    if not isinstance(value, dict):
        field = record.value["schema"]["fields"][1]["fields"][-1]
        value = {"value": value, "scale": field["parameters"]["scale"]}
    return float(int.from_bytes(base64.b64decode(value["value"])) / 10 ** int(value["scale"]))


@pytest.mark.parametrize(
    "swap",
    [
        "ALTER TABLE live.t SET SCHEMA public; ALTER TABLE next.t SET SCHEMA live",
        "ALTER SCHEMA live RENAME TO past; ALTER SCHEMA next RENAME TO live",
    ],
    ids=["tables", "schemas"],
)
def test_a_swap_that_began_before_a_change_and_ended_after_it(
    db: Database, pipeline: Pipeline, swap: str
) -> None:
    db.execute("CREATE SCHEMA live", "CREATE SCHEMA next")
    db.create_table("live.t")
    pipeline.configure({"tables.include": ["live.*"]})
    pipeline.run_once()
    db.create_table("next.t")
    db.insert(2, table="next.t")
    with db.another_session() as migration:
        migration.execute("BEGIN", "SELECT txid_current()")
        db.insert(1, table="live.t")
        migration.execute(swap, "COMMIT")
    db.insert(3, table="live.t")
    pipeline.run_once()
    arrived = [(r.value["type"], r.row["id"], is_copied(r)) for r in pipeline.records("t", "live")]
    assert arrived == [
        ("INSERT", "1", False),
        ("DELETE", "1", True),
        ("INSERT", "2", True),
        ("INSERT", "3", True),
    ]


def test_an_unlogged_load_is_resynced_and_a_truncate_is_not(
    db: Database, pipeline: Pipeline
) -> None:
    if db.is_opengauss:
        pytest.skip("openGauss has no SET UNLOGGED")
    tables = ("t", "without_toast")
    db.create_table()
    db.create_table("without_toast", "id int PRIMARY KEY, v varchar(9)")
    pipeline.run_once()
    db.execute("TRUNCATE t", "VACUUM FULL t")
    assert "resync" not in pipeline.run_once().log
    for table in tables:
        db.execute(f"ALTER TABLE {table} SET UNLOGGED")
        fill(db, 3, table)
        db.execute(f"ALTER TABLE {table} SET LOGGED")
    assert pipeline.run_once().log.count("sent 3 changes") == len(tables)
    for table in tables:
        assert_replay_is_the_table(pipeline, table)


def test_parallel_decoders_lose_no_row_after_ddl(
    db: Database, pipeline: Pipeline, plugin: str
) -> None:
    if plugin != "mppdb":
        pytest.skip("the field is for mppdb_decoding")
    db.create_table()
    pipeline.configure({"source.parallelDecoders": 2})
    pipeline.run_once()
    db.execute("CREATE TEMP TABLE scratch (id int); INSERT INTO t VALUES (1, 'after DDL')")
    pipeline.run_once()
    assert pipeline.ids() == [1]


def test_the_checkpoint_has_only_modifiers_that_are_set(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, at timestamptz, n numeric NOT NULL, v varchar(9)")
    pipeline.run_once()
    versions = pipeline.checkpoint()["sourceState"]["tableVersions"]
    assert [list(version["modifiers"]) for version in versions] == [["v"]]

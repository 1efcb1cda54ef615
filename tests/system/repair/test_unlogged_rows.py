"""DDL that changes rows without a word in the log, and maintenance that changes none."""

import pytest

from harness.copies import assert_replay_is_the_table, fill, is_copied
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.monitoring import ON_LOOPBACK, Port
from harness.pipeline import Pipeline
from harness.repairs import create_partitioned, sent_by_a_run
from harness.source import Source
from harness.tampering import expire

pytestmark = ANY_DIALECT

ALL_UPDATED = ["UPDATE 1", "UPDATE 2", "UPDATE 3"]
REPLACED = ["DELETE 1", "DELETE 3", "INSERT 4", "UPDATE 2"]
FILL_OTHER = "INSERT INTO other VALUES (2, 'x'), (4, 'y')"
WITH_TABLES = {
    "default": (["ALTER TABLE t ADD c text NOT NULL DEFAULT 'foo'"], ALL_UPDATED),
    "using": (
        ["ALTER TABLE t ALTER v TYPE varchar(9) USING CASE id WHEN 2 THEN 'x' ELSE v END"],
        ["UPDATE 2"],
    ),
    "replace": ([FILL_OTHER, "DROP TABLE t", "ALTER TABLE other RENAME TO t"], REPLACED),
    "swap": (
        [FILL_OTHER, "ALTER TABLE t RENAME TO old; ALTER TABLE other RENAME TO t"],
        REPLACED,
    ),
    "away and back": (
        [
            "ALTER TABLE t RENAME TO away",
            "INSERT INTO away VALUES (4, 'y')",
            "ALTER TABLE away RENAME TO t",
        ],
        ["INSERT 4"],
    ),
}


@pytest.mark.parametrize("case", WITH_TABLES)
def test_only_what_differs_is_sent(db: Database, copied: Pipeline, case: str) -> None:
    statements, expected = WITH_TABLES[case]
    db.create_table("other")
    db.execute(*statements)
    assert sent_by_a_run(copied) == expected
    assert all(map(is_copied, copied.records()))
    columns = ("id", "v", "c") if case == "default" else ("id", "v")
    assert_replay_is_the_table(copied, columns=columns)


def test_a_dropped_table_loses_its_rows(db: Database, copied: Pipeline) -> None:
    db.create_table("t2")
    db.execute("DROP TABLE t")
    assert sent_by_a_run(copied) == ["DELETE 1", "DELETE 2", "DELETE 3"]


HIGH_GONE = ["DELETE 11", "DELETE 12"]
WITH_PARTITIONS = {
    "drop": ("DROP TABLE high", "ALTER TABLE t DROP PARTITION high", HIGH_GONE),
    "truncate": ("TRUNCATE high", "ALTER TABLE t TRUNCATE PARTITION high", HIGH_GONE),
    "exchange": (
        "ALTER TABLE t DETACH PARTITION high;"
        " ALTER TABLE t ATTACH PARTITION other FOR VALUES FROM (10) TO (20)",
        "ALTER TABLE t EXCHANGE PARTITION (high) WITH TABLE other",
        ["DELETE 11", "INSERT 13"],
    ),
}


@pytest.mark.parametrize("case", WITH_PARTITIONS)
def test_a_partition_that_comes_or_goes(db: Database, pipeline: Pipeline, case: str) -> None:
    on_postgres, on_opengauss, expected = WITH_PARTITIONS[case]
    create_partitioned(db)
    db.create_table("other")
    db.insert(12, 13, table="other")
    pipeline.run_once()
    db.execute(on_opengauss if db.is_opengauss else on_postgres)
    assert sent_by_a_run(pipeline) == expected


def test_a_truncated_subpartition(db: Database, pipeline: Pipeline) -> None:
    if not db.is_opengauss:
        pytest.skip("SUBPARTITION is openGauss's")
    db.execute(
        "CREATE TABLE t (id int, k int, PRIMARY KEY (id, k))"
        " PARTITION BY RANGE (id) SUBPARTITION BY LIST (k) (PARTITION p VALUES LESS THAN (10)"
        " (SUBPARTITION one VALUES (1), SUBPARTITION two VALUES (2)))",
        "ALTER TABLE t REPLICA IDENTITY FULL",
        "INSERT INTO t VALUES (1, 1), (2, 2)",
    )
    pipeline.run_once()
    db.execute("ALTER TABLE t TRUNCATE SUBPARTITION two")
    assert sent_by_a_run(pipeline) == ["DELETE 2"]


def test_a_label_that_renumbers_an_enum(db: Database, pipeline: Pipeline) -> None:
    db.execute("CREATE TYPE e AS ENUM ('a', 'c')")
    db.create_table("t", "id int PRIMARY KEY, v e")
    db.execute("INSERT INTO t VALUES (1, 'a'), (2, 'c')")
    pipeline.run_once()
    db.execute("ALTER TYPE e ADD VALUE 'b' BEFORE 'c'")
    assert sent_by_a_run(pipeline) == ["UPDATE 2"]
    assert pipeline.records()[-1].row == {"id": "2", "v": "3"}


def test_a_label_whose_name_goes_to_a_new_one(db: Database, pipeline: Pipeline) -> None:
    db.execute("CREATE TYPE e AS ENUM ('new', 'active')")
    db.create_table("t", "id int PRIMARY KEY, v e")
    db.execute("INSERT INTO t VALUES (1, 'new'), (2, 'active')")
    pipeline.run_once()
    db.execute(
        "ALTER TYPE e RENAME VALUE 'active' TO 'legacy'",
        "ALTER TYPE e ADD VALUE 'active' BEFORE 'legacy'",
    )
    assert sent_by_a_run(pipeline) == ["UPDATE 2"]


def test_an_excluded_table_is_left_alone_and_resynced_on_its_return(
    db: Database, copied: Pipeline
) -> None:
    db.create_table("t2")
    copied.configure({"tables.exclude": ["public.t"]})
    assert sent_by_a_run(copied) == []
    db.execute("DELETE FROM t WHERE id = 2")
    copied.configure({"tables.exclude": None})
    assert sent_by_a_run(copied) == ["DELETE 2"]


@pytest.mark.parametrize("history", ["whole", "expired"])
def test_maintenance_sends_nothing(db: Database, pipeline: Pipeline, history: str) -> None:
    db.create_table("t", "id int PRIMARY KEY, v varchar(9)")
    fill(db, 3)
    pipeline.run_once()
    if history == "expired":
        expire(pipeline)
        pipeline.configure({"source.resyncAfterDdl": False})  # It would send the frozen rows.
    db.execute(
        "VACUUM FULL t",
        "CLUSTER t USING t_pkey",
        "CREATE INDEX ix ON t (v)",
        "REINDEX TABLE t",
    )
    if (
        db.is_opengauss
    ):  # It has frozen the rows, so an ALTER in the same poll looks like a rewrite.
        assert sent_by_a_run(pipeline) == []
    db.execute(
        "ALTER TABLE t ALTER v TYPE varchar(99)",
        "ALTER TABLE t ADD c int",
        "ALTER TABLE t ALTER c SET DEFAULT 7",
        "ANALYZE t",
    )
    assert sent_by_a_run(pipeline) == []


def test_a_table_without_a_key_is_not_doubled(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int, v text")
    db.execute("INSERT INTO t VALUES (1, 'a'), (1, 'a'), (2, 'b')")
    pipeline.run_once()
    db.execute("ALTER TABLE t ALTER v TYPE varchar(9) USING replace(v, 'b', 'c')")
    assert sent_by_a_run(pipeline) == ["DELETE 2", "INSERT 2"]
    assert_replay_is_the_table(pipeline)


def test_a_plain_role_notices_ddl_while_it_streams(
    source: Source, db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    fill(db, 3)
    pipeline.run_once()
    role = source.create_role()
    db.execute(f"GRANT SELECT ON t TO {role.user}")
    pipeline.connect_to(role)
    worker = pipeline.start(ON_LOOPBACK)
    port = Port(worker)
    db.execute("ALTER TABLE t ADD c int DEFAULT 7")
    worker.wait_for_log("TableRepaired: the resync of public.t sent 3 changes")
    assert_replay_is_the_table(pipeline, columns=("id", "v", "c"))
    names = ("schema_changes_total", "repaired_rows_total")
    worker.wait_for("the metrics", lambda: [port.value(f"vastcdc_{n}") for n in names] == [1, 3])
    if not db.is_opengauss_before_6:  # There, any DDL adds a resync.
        assert port.value("vastcdc_resyncs_total") == 1
    assert worker.connects == 1

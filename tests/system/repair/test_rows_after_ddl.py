"""Before 6.0, openGauss leaves out the rows that a transaction writes after DDL."""

import re

import pytest

from harness.copies import assert_replay_is_the_table, differences, fill
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.repairs import create_partitioned, sent_by_a_run
from harness.tampering import expire

pytestmark = ANY_DIALECT

WRITES = (
    "INSERT INTO t VALUES (4, 'new'); UPDATE t SET v = 'x' WHERE id = 2; DELETE FROM t WHERE id = 1"
)
DDL = {
    "another table": "ALTER TABLE other ADD c int",
    "truncate": "TRUNCATE other",
    "grant": "GRANT SELECT ON other TO PUBLIC",
    "comment": "COMMENT ON TABLE other IS 'a'",
    "temporary table": "CREATE TEMP TABLE scratch (id int)",
}


@pytest.mark.parametrize("case", DDL)
def test_they_arrive_after_any_ddl(db: Database, copied: Pipeline, case: str) -> None:
    db.create_table("other")
    copied.run_once()
    db.execute(f"INSERT INTO t VALUES (5, 'before'); {DDL[case]}; {WRITES}")
    assert sent_by_a_run(copied) == ["DELETE 1", "INSERT 4", "INSERT 5", "UPDATE 2"]
    assert_replay_is_the_table(copied)


def test_later_changes_to_such_rows(db: Database, copied: Pipeline) -> None:
    db.execute(
        f"CREATE TEMP TABLE scratch (id int); {WRITES}",
        "UPDATE t SET v = 'newer' WHERE id = 4",
        "INSERT INTO t VALUES (1, 'again')",
    )
    copied.run_once()
    assert_replay_is_the_table(copied)


def test_an_empty_repair_holds_back_only_the_effects_of_ddl(db: Database, copied: Pipeline) -> None:
    db.create_table("t2")
    fill(db, 2, "t2")
    copied.configure({"snapshot.repair": []})
    copied.run_once()
    db.execute(f"ALTER TABLE t2 ADD c int DEFAULT 7; {WRITES}")
    assert sent_by_a_run(copied) == ["DELETE 1", "INSERT 4", "UPDATE 2"]
    db.execute("CREATE TEMP TABLE scratch (id int)")
    assert sent_by_a_run(copied, "t2") == []
    copied.start().wait_for_log("NotRepaired: public.t2")


@pytest.fixture
def old_server(db: Database) -> None:
    if not db.is_opengauss_before_6:
        pytest.skip("needs an openGauss before 6.0")


# What comes before and after the write.
TRACELESS = {
    "table": ("CREATE TABLE gone (id int)", "DROP TABLE gone"),
    "function": ("CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'", "DROP FUNCTION f()"),
    "statistics": ("ANALYZE scratch", "SELECT 1"),
}


@pytest.mark.usefixtures("old_server")
@pytest.mark.parametrize("case", TRACELESS)
def test_ddl_that_leaves_no_trace_in_the_catalog(
    db: Database, pipeline: Pipeline, case: str
) -> None:
    before, after = TRACELESS[case]
    db.execute("CREATE TEMP TABLE scratch AS SELECT 1 AS id")
    db.create_table()
    fill(db, 3)
    db.await_older_transactions()
    pipeline.run_once()
    expire(pipeline)
    worker = pipeline.start()
    db.execute("BEGIN", before, "INSERT INTO t VALUES (4, 'a')", after, "COMMIT")
    # Only a session that goes on working reports its statistics.
    worker.wait_for("the row", lambda: db.rows("SELECT id FROM t") and 4 in pipeline.ids())
    assert pipeline.ids() == [4]


@pytest.mark.usefixtures("old_server")
def test_a_row_that_makes_its_own_partition(db: Database, pipeline: Pipeline) -> None:
    db.execute(
        "CREATE TABLE t (id int, v timestamp) PARTITION BY RANGE (v) INTERVAL ('1 day')"
        " (PARTITION early VALUES LESS THAN ('2024-01-01'))",
        "ALTER TABLE t REPLICA IDENTITY FULL",
    )
    pipeline.run_once()
    db.execute("INSERT INTO t VALUES (1, '2024-03-01')", "INSERT INTO t VALUES (2, '2024-03-01')")
    assert sent_by_a_run(pipeline) == ["INSERT 1", "INSERT 2"]


@pytest.mark.usefixtures("old_server")
def test_vacuum_and_analyze_start_no_resync(db: Database, pipeline: Pipeline) -> None:
    create_partitioned(db)
    db.create_table("t2")
    fill(db, 3, "t2")
    pipeline.run_once()
    db.execute("VACUUM t", "VACUUM t2", "ANALYZE t", "ANALYZE t2")
    assert "resync" not in pipeline.run_once().log


@pytest.mark.usefixtures("old_server")
def test_the_resyncs_can_be_turned_off(db: Database, copied: Pipeline) -> None:
    copied.configure({"source.resyncAfterDdl": False})
    db.execute(f"CREATE TEMP TABLE scratch (id int); {WRITES}")
    assert sent_by_a_run(copied) == []
    assert differences(copied) == (1, 1, 1)


@pytest.mark.usefixtures("old_server")
def test_an_update_that_repair_holds_back_is_reported(db: Database, copied: Pipeline) -> None:
    copied.configure({"snapshot.repair": ["Insert"]})
    db.execute(f"ALTER TABLE t ALTER v TYPE varchar(20); {WRITES}")
    assert sent_by_a_run(copied) == ["INSERT 4"]
    worker = copied.start()
    worker.wait_for_log("NotRepaired: public.t")
    worker.stop()
    assert "holds back rows" in worker.log
    copied.configure({"request": {"id": "a", "action": "Resync"}})
    assert sent_by_a_run(copied) == ["UPDATE 2"]
    assert not re.search("NotRepaired|ResyncIncomplete", copied.runs[-1].log)

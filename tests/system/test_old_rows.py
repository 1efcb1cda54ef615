"""Rows that the server sends in part."""

import secrets

import pytest

from harness.copies import assert_replay_is_the_table
from harness.database import Database
from harness.pipeline import Pipeline
from harness.publications import needs_partitions, needs_postgres

pytestmark = pytest.mark.only("postgres", reason="openGauss has no such partitions or filters")


@pytest.mark.parametrize("policy", ["Check", "SetFull"])
def test_an_update_in_a_new_partition(db: Database, pipeline: Pipeline, policy: str) -> None:
    needs_partitions(db)
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)",
        "ALTER TABLE t REPLICA IDENTITY FULL",
    )
    pipeline.configure({"tables.replicaIdentity": policy})
    worker = pipeline.start()
    db.execute(
        "CREATE TABLE t3 PARTITION OF t FOR VALUES FROM (0) TO (10);"
        " INSERT INTO t VALUES (1, 'a'), (2, 'a'); UPDATE t SET v = 'b' WHERE id = 1;"
        " DELETE FROM t WHERE id = 2"
    )
    changes = [(record.value["type"], record.row) for record in pipeline.records()]
    assert changes[2:] == [("UPDATE", {"id": "1", "v": "b"}), ("DELETE", {"id": "2"})]
    assert "OldRowIncomplete: public.t" in worker.log
    if policy == "Check":
        worker.wait_for_log('"t3" REPLICA IDENTITY FULL')
        db.execute("ALTER TABLE t3 REPLICA IDENTITY FULL")
    worker.wait_for("the identity to be set", lambda: db.replica_identity("t3") == "f")
    db.execute("UPDATE t SET v = 'c'")
    assert pipeline.records()[-1].value["old"] == [{"v": "b"}]


def test_a_row_that_enters_a_filter_comes_with_its_large_value(
    db: Database, pipeline: Pipeline
) -> None:
    needs_postgres(db, 15)
    db.create_table(full=False)
    db.execute("CREATE PUBLICATION some_rows FOR TABLE t WHERE (id > 10)")
    pipeline.configure(
        {
            "source.publication": {"name": "some_rows", "manage": False},
            "tables.replicaIdentity": "KeyOnly",
        }
    )
    pipeline.run_once()
    large = secrets.token_hex(8000)
    db.execute(
        f"INSERT INTO t VALUES (1, '{large}'), (2, '{large}')",
        "UPDATE t SET id = id + 10",
        "DELETE FROM t WHERE id = 12",
    )
    assert "ValueUnavailable" in pipeline.run_once().log
    first = pipeline.records()[0]
    assert (first.value["type"], first.row) == ("INSERT", {"id": "11", "v": large})
    assert_replay_is_the_table(pipeline)


def test_a_delete_without_its_hashed_column_is_a_bad_row(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure({"kafka.canal": {"partitionHash": "public.t:v", "partitionsNum": 2}})
    pipeline.run_once()
    db.execute(
        "INSERT INTO t VALUES (1, 'a')",
        "ALTER TABLE t REPLICA IDENTITY DEFAULT",
        "DELETE FROM t",
        "ALTER TABLE t REPLICA IDENTITY FULL",
    )
    assert "old value of v" in pipeline.spawn().fails_with("KeyMissing")

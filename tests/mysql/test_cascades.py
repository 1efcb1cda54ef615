"""Rows that a foreign key changes, which only MySQL 9.6 and later log."""

import pytest

from harness.mysql import VERSION, MysqlDatabase, MysqlPipeline
from harness.repairs import sent_by_a_run

ARE_LOGGED = VERSION == "9"
UNLOGGED_ONLY = pytest.mark.skipif(ARE_LOGGED, reason="this server logs the rows")
BOTH = "ON DELETE CASCADE ON UPDATE CASCADE"


def create_child(db: MysqlDatabase, name: str, parent: str, actions: str = BOTH) -> None:
    """The rows 1 to 3, each of which refers to the parent's row with its id."""
    key = f"CONSTRAINT to_{name} FOREIGN KEY (v) REFERENCES {parent} (id) {actions}"
    db.create_table(name, f"id int PRIMARY KEY, v int, {key}")
    db.execute(f"INSERT INTO {name} VALUES (1, 1), (2, 2), (3, 3)")


def resyncs(pipeline: MysqlPipeline) -> bool:
    return "foreign key to" in pipeline.run_once().log


def test_cascades_arrive_through_tables_that_are_not_selected(
    db: MysqlDatabase, pipeline: MysqlPipeline
) -> None:
    with MysqlDatabase.create(db.server) as other:
        other.create_table()
        other.fill(3)
        create_child(other, "middle", "t")
        create_child(db, "gone", f"{other.name}.middle")
        create_child(db, "kept", f"{other.name}.t", "ON DELETE SET NULL ON UPDATE CASCADE")
        check = pipeline.spawn(command="check")
        check.succeeds()
        assert ("Grant the account SELECT" in " ".join(check.output.split())) != ARE_LOGGED
        db.execute(f"GRANT SELECT ON {other.name}.* TO {pipeline.user}")
        assert ("CascadesNotLogged" in pipeline.run_once().log) != ARE_LOGGED

        other.execute("ALTER TABLE t ADD a int FIRST", "ALTER TABLE t CHANGE id n int NOT NULL")
        other.execute("RENAME TABLE t TO u")
        other.execute("UPDATE u SET v = 'x', a = 9", "INSERT INTO u (n) VALUES (4)")
        other.execute("SET foreign_key_checks = 0", "DELETE FROM u WHERE n = 4")
        other.execute("SET foreign_key_checks = 1")
        assert not resyncs(pipeline)

        other.execute("UPDATE u SET n = 7 WHERE n = 2")
        assert sent_by_a_run(pipeline, "kept") == ["UPDATE 2"]
        other.execute("DELETE FROM u WHERE n = 1")
        assert sent_by_a_run(pipeline, "gone") == ["DELETE 1"]
    pipeline.assert_replay_is_the_table("kept")


def test_foreign_keys_come_and_go(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, v int")
    db.execute("INSERT INTO t VALUES (1, NULL), (2, 1), (3, 2), (4, NULL), (5, 4), (6, NULL)")
    pipeline.run_once()
    add = "ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (v) REFERENCES t (id) ON DELETE CASCADE"
    db.execute(add, "DELETE FROM t WHERE id = 1", "ALTER TABLE t DROP FOREIGN KEY f")
    assert sent_by_a_run(pipeline) == ["DELETE 1", "DELETE 2", "DELETE 3"]
    db.execute("DELETE FROM t WHERE id = 6")
    assert not resyncs(pipeline)
    db.execute("SET sql_log_bin = 0", add, "SET sql_log_bin = 1", "DELETE FROM t WHERE id = 4")
    assert sent_by_a_run(pipeline) == ["DELETE 4", "DELETE 5"]


@UNLOGGED_ONLY
def test_a_repair_that_waits_for_its_turn_outlasts_a_crash(
    db: MysqlDatabase, pipeline: MysqlPipeline
) -> None:
    db.create_table()
    db.fill(3)
    create_child(db, "c", "t")
    db.execute("INSERT INTO c (id) VALUES " + ", ".join(f"({id_})" for id_ in range(4, 2000)))
    pipeline.run_once()
    pipeline.configure({"snapshot.maxRowsPerSecond": 1000})
    worker = pipeline.start()
    db.execute("DELETE FROM t WHERE id = 1")
    worker.wait_for(
        "the first repair", lambda: len(pipeline.kafka.read(pipeline.topic("c"))) == 2000
    )
    worker.wait_for("its end", pipeline.is_settled)
    db.execute("DELETE FROM t WHERE id = 2")
    end = db.binlog_end()
    worker.wait_for("the checkpoint to pass the delete", lambda: pipeline.reached() >= end)
    worker.kill()
    assert (pipeline.snapshots(), pipeline.is_settled()) == ([], False)
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    assert sent_by_a_run(pipeline, "c") == ["DELETE 2"]


@UNLOGGED_ONLY
def test_the_cascade_of_an_xa_transaction_is_repaired_after_its_commit(
    db: MysqlDatabase, copied: MysqlPipeline
) -> None:
    create_child(db, "c", "t")
    with db.another_session() as xa:
        xa.execute("XA START 'c'; DELETE FROM t WHERE id = 1; XA END 'c'; XA PREPARE 'c'")
        assert not resyncs(copied)
        xa.execute("XA COMMIT 'c'")
    assert sent_by_a_run(copied, "c") == ["DELETE 1"]

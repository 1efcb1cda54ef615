"""Changes from the binlog, and where the stream begins and goes on."""

from datetime import UTC, datetime

import pytest

from harness.copies import differences, streamed
from harness.marks import BOTH_DELIVERIES
from harness.mysql import MysqlDatabase, MysqlPipeline
from harness.repairs import sent_by_a_run
from harness.wait import wait_for


def kinds(pipeline: MysqlPipeline, table: str = "t") -> list[str]:
    return [record.value["type"] for record in streamed(pipeline, table)]


@BOTH_DELIVERIES
def test_changes_follow_the_copy(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    copied.start()
    db.execute(
        "BEGIN; INSERT INTO t VALUES (4, '新'); UPDATE t SET v = NULL WHERE id = 1; COMMIT",
        "DELETE FROM t WHERE id = 2",
    )
    insert, update, delete = streamed(copied)
    assert (insert.row, insert.value["database"]) == ({"id": "4", "v": "新"}, db.name)
    assert (update.row, update.value["old"]) == ({"id": "1", "v": None}, [{"v": "v1"}])
    assert (delete.value["type"], delete.key) == ("DELETE", {"id": "2"})
    assert insert.commit_end == update.commit_end < delete.commit_end
    assert differences(copied) == (0, 0, 0)
    db.execute("TRUNCATE t")
    assert kinds(copied)[-1] == "TRUNCATE"


def test_each_change_comes_once_across_files_and_kills(
    db: MysqlDatabase, copied: MysqlPipeline
) -> None:
    for first in range(10, 50, 10):
        worker = copied.start()
        db.insert(*range(first, first + 5))
        db.execute("FLUSH BINARY LOGS")
        worker.kill()
        db.insert(*range(first + 5, first + 10))
    copied.run_once()
    assert copied.ids() == [1, 2, 3, *range(10, 50)]


@pytest.mark.parametrize("crashed", [False, True])
def test_a_restart_of_the_server(db: MysqlDatabase, copied: MysqlPipeline, crashed: bool) -> None:
    copied.start()
    db.insert(4)
    with db.server.stopped(crashed=crashed):
        pass
    db.reconnect()
    db.insert(5)
    assert copied.ids() == [1, 2, 3, 4, 5]
    assert "gap" not in copied.runs[-1].log


def test_a_second_worker_waits(copied: MysqlPipeline) -> None:
    first = copied.start()
    second = copied.spawn()
    second.wait_for_log("SlotBusy")
    first.stop()
    second.wait_for_log("streaming from")


def test_a_transaction_larger_than_memory(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    db.create_table("big", "id int PRIMARY KEY, v mediumtext")
    worker = copied.start()
    db.execute("BEGIN", *(f"INSERT INTO big VALUES ({i}, repeat('x', 500000))" for i in range(300)))
    db.execute("COMMIT")
    assert copied.ids("big") == list(range(300))
    assert worker.peak_memory() < 140 << 20


@pytest.mark.parametrize("by", ["position", "time"])
def test_a_start_in_the_past(db: MysqlDatabase, pipeline: MysqlPipeline, by: str) -> None:
    db.create_table()
    db.insert(1)
    second = db.value("SELECT unix_timestamp()") + 1
    wait_for("the next second", lambda: db.value("SELECT unix_timestamp()") >= second)
    file, position = db.binlog_end()
    db.insert(2)
    db.execute("FLUSH BINARY LOGS")
    db.insert(3)
    time = datetime.fromtimestamp(second, UTC).isoformat()
    start = {"file": file, "position": position} if by == "position" else {"time": time}
    pipeline.configure({"snapshot.mode": "Never", "source.startAt": start})
    assert sent_by_a_run(pipeline) == ["INSERT 2", "INSERT 3"]


def test_a_start_before_ddl_misreads_no_row(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, a int, b int")
    file, position = db.binlog_end()
    db.execute("INSERT INTO t VALUES (1, 10, 20)", "ALTER TABLE t MODIFY a int AFTER b")
    start = {"file": file, "position": position}
    pipeline.configure({"snapshot.mode": "Never", "source.startAt": start})
    pipeline.run_once()
    assert [record.row for record in pipeline.records()] == [{"id": "1", "b": "20", "a": "10"}]


def test_a_start_that_the_binlog_lacks(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table()
    pipeline.configure({"source.startAt": {"file": "binlog.999999", "position": 4}})
    assert "binlog.999999:4" in pipeline.spawn().fails_with("InvalidSource")


def test_a_table_that_is_included_later(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    for table in ("t", "u"):
        db.create_table(table)
    pipeline.configure({"tables.include": [f"{db.name}.t"]})
    pipeline.run_once()
    db.execute("INSERT INTO u VALUES (1, 'a')", "ALTER TABLE u ADD c int DEFAULT 7")
    pipeline.configure({"tables.include": [f"{db.name}.*"]})
    assert sent_by_a_run(pipeline, "u") == ["INSERT 1"]
    pipeline.configure({"tables.exclude": [f"{db.name}.u"]})
    pipeline.run_once()
    db.execute("DELETE FROM u")
    assert sent_by_a_run(pipeline, "u") == []
    pipeline.configure({"tables.exclude": None})
    assert sent_by_a_run(pipeline, "u") == ["DELETE 1"]


def test_a_new_table_is_only_reported_if_so_asked(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    copied.configure({"tables.onNew": "Report"})
    db.create_table("u")
    db.insert(1, table="u")
    assert "u is left out: it is new" in copied.run_once().log
    assert copied.topics() == {copied.topic()}

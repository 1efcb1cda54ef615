"""What the binlog has in an unusual form, or lacks."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest

from harness.copies import differences, streamed
from harness.monitoring import ON_LOOPBACK, Port
from harness.mysql import IS_MARIADB, VERSION, MysqlDatabase, MysqlPipeline
from harness.repairs import sent_by_a_run
from harness.wait import wait_for

MakePipeline = Callable[[MysqlDatabase], MysqlPipeline]


@contextmanager
def globally(db: MysqlDatabase, setting: str, value: str) -> Iterator[None]:
    db.execute(f"SET @before = @@global.{setting}", f"SET GLOBAL {setting} = {value}")
    try:
        yield
    finally:
        db.execute(f"SET GLOBAL {setting} = @before")


def events(db: MysqlDatabase) -> set[str]:
    return {row[2] for row in db.rows(f"SHOW BINLOG EVENTS IN '{db.binlog_end()[0]}'")}


@pytest.mark.skipif(VERSION == "5.7", reason="5.7 compresses nothing")
def test_compressed_transactions(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    write = "INSERT INTO t VALUES (4, repeat('x', 900)), (5, ''); DELETE FROM t WHERE id IN (1, 4)"
    db.execute("FLUSH BINARY LOGS")
    if IS_MARIADB:
        with globally(db, "log_bin_compress", "ON"):
            db.execute(write, f"ALTER TABLE t ADD c int COMMENT '{'x' * 900}'")
    else:
        db.execute("SET binlog_transaction_compression = ON", f"BEGIN; {write}; COMMIT")
    assert events(db) & {"Transaction_payload", "Write_rows_compressed_v1"}
    assert sent_by_a_run(copied) == ["DELETE 1", "DELETE 4", "INSERT 4", "INSERT 5"]
    assert len(streamed(copied)) == 4
    assert "DefinitionUnknown" not in copied.runs[-2].log


def test_a_binlog_without_checksums(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    copied.start()
    with globally(db, "binlog_checksum", "NONE"):
        db.insert(4)
        assert copied.ids() == [1, 2, 3, 4]
    db.insert(5)
    assert (copied.ids(), copied.runs[-1].connects) == ([1, 2, 3, 4, 5], 1)


@pytest.mark.parametrize("setting", ["binlog_row_image = MINIMAL", "binlog_format = STATEMENT"])
def test_a_session_that_logs_no_whole_rows(
    db: MysqlDatabase, copied: MysqlPipeline, setting: str
) -> None:
    db.execute(f"SET {setting}", "UPDATE t SET v = 'x' WHERE id = 2", "DELETE FROM t WHERE id = 3")
    assert sent_by_a_run(copied) == ["DELETE 3", "UPDATE 2"]
    assert "RowsNotLogged" in copied.runs[-2].log


@pytest.mark.skipif(VERSION in ("5.7", "mariadb"), reason="it logs no parts of JSON")
def test_a_partial_update_of_json(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, v json")
    db.execute("INSERT INTO t VALUES (1, JSON_OBJECT('a', 1, 'b', repeat('x', 99)))")
    pipeline.run_once()
    db.execute(
        "SET binlog_row_value_options = PARTIAL_JSON", "UPDATE t SET v = JSON_SET(v, '$.a', 2)"
    )
    assert sent_by_a_run(pipeline) == ["UPDATE 1"]
    assert "RowsNotLogged" in pipeline.runs[-2].log
    assert differences(pipeline) == (0, 0, 0)


@pytest.mark.parametrize("setting", ["binlog_format=MIXED", "binlog_row_image=NOBLOB"])
def test_a_setting_that_would_lose_changes(
    db: MysqlDatabase, copied: MysqlPipeline, setting: str
) -> None:
    with globally(db, *setting.split("=")):
        assert "SET GLOBAL " + setting.split("=")[0] in copied.spawn().fails_with(
            "BinlogIncomplete"
        )


def test_xa_changes_wait_for_their_commit(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    with db.another_session() as kept, db.another_session() as undone:
        for session, id_ in ((kept, 4), (undone, 5)):
            xid = f"'{db.name}', '{id_}', 7"
            session.execute(
                f"XA START {xid}; INSERT INTO t VALUES ({id_}, ''); XA END {xid}; XA PREPARE {xid}"
            )
        db.execute("FLUSH BINARY LOGS")
        db.insert(6)
        assert sent_by_a_run(copied) == ["INSERT 6"]
        kept.execute(f"XA COMMIT '{db.name}', '4', 7")
        undone.execute(f"XA ROLLBACK '{db.name}', '5', 7")
    db.execute("XA START 'a'; INSERT INTO t VALUES (7, ''); XA END 'a'; XA COMMIT 'a' ONE PHASE")
    copied.run_once()
    assert [record.row["id"] for record in streamed(copied)] == ["6", "4", "7"]
    assert "resync" not in copied.runs[-1].log


def test_a_prepared_xa_transaction_holds_up_no_copy(
    db: MysqlDatabase, copied: MysqlPipeline
) -> None:
    db.create_table("u")
    db.insert(1, table="u")
    copied.configure({"tables.exclude": [f"{db.name}.u"]})
    with db.another_session() as staying:
        with db.another_session() as leaving:
            for session, id_ in ((staying, 2), (leaving, 3)):
                session.execute(f"XA START 'x{id_}'")
                session.insert(id_, table="u")
                session.execute(f"XA END 'x{id_}'; XA PREPARE 'x{id_}'")
        copied.run_once()
        copied.configure({"tables.exclude": None})
        assert sent_by_a_run(copied, "u") == ["INSERT 1"]
        staying.execute("XA COMMIT 'x2'", "XA COMMIT 'x3'")
    assert sent_by_a_run(copied, "u") == ["INSERT 2", "INSERT 3"]


def test_an_xa_commit_whose_changes_came_before_the_stream(
    db: MysqlDatabase, pipeline: MysqlPipeline
) -> None:
    db.create_table()
    pipeline.configure({"snapshot.mode": "Never"})
    db.execute("XA START 'b'; INSERT INTO t VALUES (1, ''); XA END 'b'; XA PREPARE 'b'")
    pipeline.run_once()
    db.execute("XA COMMIT 'b'")
    assert sent_by_a_run(pipeline) == ["INSERT 1"]
    assert "RowsNotLogged" in pipeline.runs[-2].log


@pytest.mark.skipif(VERSION == "9", reason="with GTIDs, a transaction cannot write to MyISAM too")
def test_what_was_rolled_back_is_not_sent(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    db.execute(
        "CREATE TABLE m (id int) ENGINE = MyISAM",
        "BEGIN; INSERT INTO t VALUES (4, ''); SAVEPOINT `a b`; INSERT INTO t VALUES (5, '');"
        " INSERT INTO m VALUES (1); ROLLBACK TO `A b`; INSERT INTO t VALUES (6, ''); COMMIT",
        "BEGIN; INSERT INTO t VALUES (7, ''); CREATE TEMPORARY TABLE x (a int);"
        " INSERT INTO m VALUES (2); ROLLBACK",
    )
    logged = db.rows(f"SHOW BINLOG EVENTS IN '{db.binlog_end()[0]}'")
    # MySQL cuts the rows out of its cache instead.
    assert any("ROLLBACK TO" in row[5] for row in logged) or not IS_MARIADB
    assert sent_by_a_run(copied) == ["INSERT 4", "INSERT 6"]
    copied.assert_replay_is_the_table("m", ("id",))


@pytest.mark.skipif(VERSION == "5.7", reason="5.7 hides no column")
def test_hidden_columns(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    if IS_MARIADB:
        db.create_table("u", "id int, v text, UNIQUE (v)")
    else:
        db.execute("SET sql_generate_invisible_primary_key = ON")
        db.create_table("u", "id int, v text, KEY ((id + 1))")
    db.execute("INSERT INTO u (id, v) VALUES (1, 'a')", "UPDATE u SET v = 'b'")
    assert sent_by_a_run(copied, "u") == ["INSERT 1", "UPDATE 1"]
    assert differences(copied, "u") == (0, 0, 0)


@pytest.mark.parametrize(("shadow", "aside"), [("_t_gho", "_t_del"), ("_t_new", "_t_old")])
def test_an_online_migration_is_an_alter(
    db: MysqlDatabase, copied: MysqlPipeline, shadow: str, aside: str
) -> None:
    copied.configure({"tables.include": [f"{db.name}.t"], "kafka.canal.ddl": True})
    db.execute(
        f"CREATE TABLE {shadow} LIKE t",
        f"ALTER TABLE {shadow} ADD c int AFTER id",
        f"INSERT INTO {shadow} (id, v) SELECT * FROM t",
        f"RENAME TABLE t TO {aside}, {shadow} TO t",
        "INSERT INTO t VALUES (4, 7, 'x')",
        f"DROP TABLE {aside}",
    )
    copied.run_once()
    alter, insert = copied.records()[3:]
    assert alter.value["sql"].startswith("ALTER TABLE `t` ADD COLUMN `c` int")
    assert insert.row == {"id": "4", "c": "7", "v": "x"}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("DROP PARTITION low", ["DELETE 1"]),
        ("TRUNCATE PARTITION low, high", ["DELETE 1", "DELETE 11"]),
        ("EXCHANGE PARTITION low WITH TABLE other", ["DELETE 1", "INSERT 2"]),
        ("REORGANIZE PARTITION low, high INTO (PARTITION p VALUES LESS THAN (20))", []),
    ],
)
def test_partitions(
    db: MysqlDatabase, pipeline: MysqlPipeline, statement: str, expected: list[str]
) -> None:
    db.create_table("other")
    db.execute(
        "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)"
        " (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (20))"
    )
    db.insert(1, 11)
    db.insert(2, table="other")
    pipeline.run_once()
    db.execute(f"ALTER TABLE t {statement}")
    assert sent_by_a_run(pipeline) == expected
    pipeline.assert_replay_is_the_table("other")


def test_only_a_timestamp_is_moved_to_the_zone(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, a timestamp NULL, b datetime")
    insert = "INSERT INTO t VALUES ({}, '2024-03-01 16:00:00', '2024-03-01 16:00:00')"
    db.execute("SET time_zone = '-01:00'", insert.format(1))
    pipeline.configure({"timeZone": "Asia/Shanghai"})
    with globally(db, "time_zone", "'+05:00'"):
        pipeline.run_once()
        db.execute(insert.format(2))
        pipeline.run_once()
    times = [(record.row["a"], record.row["b"]) for record in pipeline.records()]
    assert times == [("2024-03-02 01:00:00", "2024-03-01 16:00:00")] * 2


def test_ddl_in_the_clients_charset(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    """In GBK, the second bytes of these two characters are a backslash and a backtick."""
    with db.another_session() as session:
        session.execute("SET NAMES gbk")
        session.execute("ALTER TABLE t ADD a int COMMENT '乗', ADD `乣` enum('乗')".encode("gbk"))
    db.execute("INSERT INTO t VALUES (4, '', 1, '乗')")
    copied.run_once()
    (insert,) = streamed(copied)
    assert insert.value["mysqlType"]["乣"] == "enum('乗')"
    assert "DefinitionUnknown" not in copied.runs[-1].log


def test_readers_do_not_evict_each_other(
    db: MysqlDatabase, copied: MysqlPipeline, make_pipeline: MakePipeline
) -> None:
    other = make_pipeline(db)
    workers = [copied.start(), other.start()]
    copied.spawn(command="check").succeeds()
    assert differences(copied) == (0, 0, 0)
    db.insert(4)
    assert copied.ids() == other.ids() == [1, 2, 3, 4]
    assert [worker.connects for worker in workers] == [1, 1]
    twin = make_pipeline(db)
    for pipeline in (other, twin):
        pipeline.configure({"source.serverId": 77})
    workers[1].stop()
    evicted = other.start()
    twin.start()
    evicted.wait_for_log("source.serverId of its own")


def test_purged_files_are_a_gap(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    db.execute("DELETE FROM t WHERE id = 1", "ALTER TABLE t ADD c int")
    db.purge_binlog()
    copied.configure({"source.slot.onLoss": "Stop"})
    assert "purged" in copied.spawn().fails_with("SlotLost")
    copied.configure({"source.slot.onLoss": None})
    assert sent_by_a_run(copied) == ["DELETE 1"]
    assert copied.checkpoint()["lastGap"]["reason"] == "SlotLost"


def test_the_time_until_the_needed_file_expires(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    day = 86400
    setting = (
        ("expire_logs_days", "1") if VERSION == "5.7" else ("binlog_expire_logs_seconds", "86400")
    )
    worker = copied.start(ON_LOOPBACK)
    left = partial(Port(worker).value, "vastcdc_binlog_retention_remaining_seconds")
    with globally(db, *setting):
        worker.wait_for("the whole time", lambda: left() == day)
        with copied.checkpoint_unwritable():
            db.execute("FLUSH BINARY LOGS")
            worker.wait_for("the time to run", lambda: day - 100 < (left() or 0) < day)
        worker.wait_for("the checkpoint to leave that file", lambda: left() == day)
    with globally(db, setting[0], "0"):
        worker.wait_for("no file to expire", lambda: left() is None)


def test_an_idle_pipeline_keeps_up_with_the_files(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    worker = copied.start()
    db.purge_binlog()
    copied.catch_up()
    worker.kill()
    db.insert(4)
    assert sent_by_a_run(copied) == ["INSERT 4"]
    assert "lastGap" not in copied.checkpoint()


@contextmanager
def semi_synchronous(db: MysqlDatabase) -> Iterator[None]:
    """No replica answers, so a commit is in the binlog and stays invisible until the end."""
    name = "master" if VERSION in ("5.7", "8.0", "mariadb") else "source"
    prefix = f"rpl_semi_sync_{name}"
    if not db.rows(f"SHOW VARIABLES LIKE '{prefix}_enabled'"):
        db.execute(f"INSTALL PLUGIN {prefix} SONAME 'semisync_{name}.so'")
    db.execute(f"SET GLOBAL {prefix}_timeout = 600000, GLOBAL {prefix}_wait_point = AFTER_SYNC")
    with globally(db, f"{prefix}_enabled", "ON"):
        yield


@pytest.mark.parametrize("is_xa", [False, True], ids=["plain", "xa"])
def test_a_copy_waits_for_a_commit_that_is_logged_and_not_visible(
    db: MysqlDatabase, pipeline: MysqlPipeline, is_xa: bool
) -> None:
    db.create_table()
    insert = "INSERT INTO t (id) VALUES (1)"
    with ThreadPoolExecutor(1) as pool, db.another_session() as writer:
        if is_xa:
            writer.execute(f"XA START 's'; {insert}; XA END 's'; XA PREPARE 's'")
        before = db.binlog_end()
        with semi_synchronous(db):
            commit = pool.submit(writer.execute, "XA /* a */ COMMIT 's'" if is_xa else insert)
            waits = "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%semi-sync%'"
            wait_for("the commit to wait", lambda: db.rows(waits))
            assert (db.binlog_end() > before, db.rows("SELECT * FROM t")) == (True, [])
            pipeline.spawn().wait_for_log("waits for a transaction")
        commit.result()
        assert pipeline.ids() == [1]

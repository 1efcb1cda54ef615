"""Copies beside writers, with no lock that those wait for."""

import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from random import Random

import pymysql
import pytest
from pymysql.constants import ER

from harness.copies import differences, wait_until_mid_copy
from harness.mysql import MysqlDatabase, MysqlPipeline
from harness.wait import wait_for

ROWS = 3000


@contextmanager
def churning(db: MysqlDatabase, tables: list[str]) -> Iterator[None]:
    done = threading.Event()

    def write(random: Random) -> None:
        with db.another_session() as session:
            while not done.wait(random.uniform(0, 0.03)):
                table, id_, other = random.choice(tables), *random.sample(range(2 * ROWS), 2)
                statements = [
                    f"INSERT INTO {table} VALUES ({id_}, 'new')",
                    f"UPDATE {table} SET v = 'v{other}' WHERE id = {id_}",
                    f"UPDATE {table} SET id = {other} WHERE id = {id_}",
                    f"DELETE FROM {table} WHERE id = {id_}",
                ]
                with suppress(pymysql.IntegrityError, pymysql.OperationalError):
                    session.execute(random.choice(statements))

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, Random(seed)) for seed in range(4)]
        try:
            yield
        finally:
            done.set()
        for writer in writers:
            writer.result()


def test_a_copy_that_is_killed_among_writers(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table()
    db.create_table("keyless", "id int, v text, KEY (id)")
    for table in ("t", "keyless"):
        db.fill(ROWS, table)
    pipeline.configure({"snapshot.maxRowsPerSecond": 1500})
    with churning(db, ["t", "keyless"]):
        worker = pipeline.start()
        wait_until_mid_copy(pipeline)
        worker.kill()
        pipeline.start()
        pipeline.catch_up()
    for table in ("t", "keyless"):
        pipeline.assert_replay_is_the_table(table)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("varchar(9) CHARSET latin1", "elt(1 + id % 4, 'é', 'E', 'z', '''')"),
        ("varbinary(9)", "char(id % 256)"),
        ("enum('z', 'a', 'm')", "1 + id % 3"),
        ("float", "id % 7 / 10"),
        ("bit(3)", "id % 8"),
        ("timestamp(3) DEFAULT '2024-03-01 00:00:00'", "from_unixtime(1700000000.5 + id % 7)"),
    ],
)
def test_a_copy_resumes_in_the_order_of_its_key(
    db: MysqlDatabase, pipeline: MysqlPipeline, column: str, value: str
) -> None:
    db.create_table("numbers")
    db.fill(600, "numbers")
    db.create_table("t", f"k {column}, id int, PRIMARY KEY (k, id)")
    db.execute(f"INSERT INTO t SELECT {value}, id FROM numbers", "DROP TABLE numbers")
    pipeline.configure({"snapshot.maxRowsPerSecond": 100})
    worker = pipeline.start()
    wait_until_mid_copy(pipeline)
    worker.stop()
    assert pipeline.snapshots(), "a void run"
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    assert sorted(pipeline.ids()) == list(range(1, 601))


def test_two_readers_share_a_large_table(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table()
    db.fill(250_000)
    db.execute("ANALYZE TABLE t")
    pipeline.configure({"snapshot.maxRowsPerSecond": 20_000})
    worker = pipeline.start()
    wait_until_mid_copy(pipeline)
    worker.stop()
    assert len(pipeline.snapshots()[0]["ranges"]) == 2
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    assert sum(1 for _ in pipeline.kafka.messages(pipeline.topic())) == 250_000


def test_the_copy_of_a_vanished_worker_holds_up_no_ddl(
    db: MysqlDatabase, pipeline: MysqlPipeline
) -> None:
    db.create_table("t", "id int, v text")
    db.fill(ROWS)
    pipeline.configure({"snapshot.maxRowsPerSecond": 20})
    worker = pipeline.start()

    def freezes_with_the_table_open() -> bool:
        worker.send(signal.SIGSTOP)
        try:
            db.execute("SET lock_wait_timeout = 1", "LOCK TABLES t WRITE", "UNLOCK TABLES")
        except pymysql.OperationalError as error:
            return bool(error.args[0] == ER.LOCK_WAIT_TIMEOUT)
        worker.send(signal.SIGCONT)
        return False

    worker.wait_for("the copy to begin", freezes_with_the_table_open)
    # The server does this by itself after half a minute.
    lock = pipeline.checkpoint()["progress"]["source"]["identity"]["reader"]
    db.execute(f"KILL {db.value(f'SELECT IS_USED_LOCK({lock!r})')}")
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    with db.another_session() as session, ThreadPoolExecutor(1) as pool:
        waiter = session.value("SELECT connection_id()")
        state = f"SELECT state FROM information_schema.processlist WHERE id = {waiter}"
        ddl = pool.submit(session.execute, "SET lock_wait_timeout = 60", "ALTER TABLE t ADD c int")
        wait_for("the DDL to wait", lambda: db.value(state) == "Waiting for table metadata lock")
        pipeline.start()
        ddl.result()
    pipeline.catch_up()
    assert differences(pipeline) == (0, 0, 0)


def test_a_copy_gives_way_to_ddl(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table("t", "id int, v text")
    db.fill(ROWS)
    pipeline.configure({"snapshot.maxRowsPerSecond": 20})
    worker = pipeline.start()
    # The view of a table without a key would stay open for half a minute.
    db.execute("SET lock_wait_timeout = 15", "ALTER TABLE t ADD c int DEFAULT 7")
    worker.stop()
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 0)

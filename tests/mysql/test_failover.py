"""The host comes to lead to another server, or to one that has gone back in time."""

import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from harness.copies import differences
from harness.mysql import IS_MARIADB, VERSION, WITH_GTIDS, MysqlDatabase, MysqlPipeline
from harness.repairs import sent_by_a_run
from harness.servers import MysqlServer
from harness.wait import wait_for

MakeServer = Callable[..., MysqlServer]
MakePipeline = Callable[[MysqlDatabase], MysqlPipeline]
REPLICA, SOURCE = ("REPLICA", "SOURCE") if VERSION in ("8.4", "9") else ("SLAVE", "MASTER")
EXECUTED = "SELECT @@gtid_binlog_pos" if IS_MARIADB else "SELECT @@global.gtid_executed"

pytestmark = pytest.mark.slow


def follow(replica: MysqlDatabase, primary: MysqlServer) -> None:
    command = "REPLICATION SOURCE" if SOURCE == "SOURCE" else "MASTER"
    by_gtid = "MASTER_USE_GTID = slave_pos" if IS_MARIADB else f"{SOURCE}_AUTO_POSITION = 1"
    replica.execute(
        f"CHANGE {command} TO {SOURCE}_HOST = '127.0.0.1', {SOURCE}_PORT = {primary.port},"
        f" {SOURCE}_USER = 'root', {by_gtid}",
        f"START {REPLICA}",
        "SET GLOBAL read_only = ON",
    )


def test_failover_by_gtid(make_server: MakeServer, make_pipeline: MakePipeline) -> None:
    first, second = make_server(*WITH_GTIDS), make_server(*WITH_GTIDS)
    with MysqlDatabase.create(first) as db, MysqlDatabase(second) as replica:
        follow(replica, first)
        db.create_table()
        db.insert(1)
        pipeline = make_pipeline(db)
        pipeline.configure({"source.standbys": [{"host": "127.0.0.1", "port": second.port}]})
        pipeline.run_once()
        db.insert(2)
        if VERSION in ("8.4", "9"):
            db.execute("SET gtid_next = 'AUTOMATIC:Tag'")
        db.insert(3)
        pipeline.run_once()
        db.execute("ALTER TABLE t ADD c int")
        db.insert(4)
        wait_for("the replica", lambda: replica.value(EXECUTED) == db.value(EXECUTED))
        replica.execute(f"STOP {REPLICA}", "FLUSH BINARY LOGS")
        first.down()
        worker = pipeline.spawn()
        worker.wait_for_log("no host is the primary")
        replica.execute("SET GLOBAL read_only = OFF")
    with MysqlDatabase(second, db.name) as pipeline.database:
        pipeline.database.insert(5)
        worker.wait_for_log("streaming from")
        worker.wait_for("the row", lambda: len(pipeline.kafka.read(pipeline.topic())) >= 5)
        worker.kill()
        pipeline.database.insert(6)
        pipeline.run_once()
        assert pipeline.ids() == [1, 2, 3, 4, 5, 6]
        assert len({record.generation for record in pipeline.records()}) == 1
        assert differences(pipeline) == (0, 0, 0)


@pytest.mark.parametrize("gtids", [False, True])
def test_a_server_that_was_restored_from_a_backup(
    make_server: MakeServer, make_pipeline: MakePipeline, tmp_path: Path, gtids: bool
) -> None:
    server = make_server(*(WITH_GTIDS if gtids else ("loose-gtid-mode=OFF",)))
    data = server.folder / "data"
    with MysqlDatabase.create(server) as db:
        db.create_table()
        pipeline = make_pipeline(db)
        pipeline.run_once()
        with server.stopped():
            shutil.copytree(data, tmp_path / "backup")
        db.reconnect()
        db.insert(1)
        pipeline.run_once()
        now = db.value("SELECT UNIX_TIMESTAMP()")
        # Files are told apart by the second of their creation, and MariaDB restarts within one.
        wait_for("the next second", lambda: db.value("SELECT UNIX_TIMESTAMP()") > now)
        with server.stopped():
            shutil.rmtree(data)
            shutil.move(tmp_path / "backup", data)
        db.reconnect()
        db.insert(2, 3, 4)  # With these, it has as many transactions as before.
        pipeline.spawn().fails_with("SourceRewound")
        pipeline.configure({"request": {"id": "first", "action": "Resync"}})
        assert sent_by_a_run(pipeline) == ["DELETE 1", "INSERT 2", "INSERT 3", "INSERT 4"]


def test_a_start_after_a_gtid_set(make_server: MakeServer, make_pipeline: MakePipeline) -> None:
    with MysqlDatabase.create(make_server(*WITH_GTIDS)) as db:
        db.create_table()
        db.insert(1)
        start = {"gtid": db.value(EXECUTED)}
        db.insert(2)
        pipeline = make_pipeline(db)
        pipeline.configure({"snapshot.mode": "Never", "source.startAt": start})
        assert sent_by_a_run(pipeline) == ["INSERT 2"]
        db.execute("FLUSH BINARY LOGS")
        db.purge_binlog()
        db.insert(3)
        assert sent_by_a_run(pipeline) == ["INSERT 3"]
        assert "lastGap" not in pipeline.checkpoint(), "the purged files had nothing new"
        db.execute("DELETE FROM t WHERE id = 3")
        db.purge_binlog()
        assert "DELETE 3" in sent_by_a_run(pipeline)
        assert pipeline.checkpoint()["lastGap"]["reason"] == "SlotLost"

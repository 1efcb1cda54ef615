"""A source that is no longer the server, or no longer has the history, that the stream began on."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from harness.database import Database, parse_lsn
from harness.gaps import EACH_POLICY, assert_follows, assert_goes_on, assert_stops, request_reset
from harness.load import Load
from harness.marks import BOTH_DELIVERIES
from harness.pipeline import Pipeline
from harness.plugin import server_folder
from harness.publications import needs_postgres
from harness.servers import PostgresServer
from harness.source import PostgresSource
from harness.wait import wait_for

MakeSource = Callable[..., PostgresSource]

pytestmark = pytest.mark.only("postgres", reason="stops, copies and promotes servers")


@pytest.fixture
def source(make_source: MakeSource) -> PostgresSource:
    """A new one, which is small enough to copy."""
    return make_source()


@pytest.fixture
def standby(source: PostgresSource, pipeline: Pipeline) -> Iterator[PostgresServer]:
    """Name it before `delivered`, so that it has the WAL that the slot begins with."""
    server = PostgresServer(server_folder("postgres"))
    server.up_as_standby(source.server)
    port = int(str(conninfo_to_dict(server.conninfo)["port"]))
    pipeline.configure({"source.standbys": [{"host": source.endpoint.host, "port": port}]})
    yield server
    server.down()


def copy_folder(origin: Path, target: Path) -> None:
    shutil.rmtree(target, ignore_errors=True)
    subprocess.run(["cp", "--archive", origin, target], check=True)


def copy_slots(primary: PostgresSource, standby: PostgresServer) -> None:
    """As Patroni does for servers that cannot keep a slot on a standby themselves."""
    primary.admin.execute("CHECKPOINT")
    with standby.stopped():
        copy_folder(primary.server.data / "pg_replslot", standby.data / "pg_replslot")
    end = primary.admin.wal_position()
    with Database(standby.conninfo) as session:
        replayed = "SELECT pg_last_wal_replay_lsn()::text"
        wait_for("the standby", lambda: parse_lsn(session.value(replayed)) >= end)


def promote(standby: PostgresServer, pipeline: Pipeline) -> Database:
    standby.promote()
    pipeline.database = Database(make_conninfo(standby.conninfo, dbname=pipeline.database.name))
    return pipeline.database


def write_past(position: int, db: Database) -> None:
    """So that the length of the WAL does not give the rewind away."""
    db.insert(50)
    db.execute("CREATE SCHEMA other", "CREATE TABLE other.t AS SELECT generate_series(1, 9999)")
    db.execute("SELECT pg_switch_wal()")
    assert db.wal_position() > position


def ids_after_the_gap(pipeline: Pipeline) -> list[int]:
    """The stream goes on from the slot, which may be so far back that the row 1 comes again."""
    ids = pipeline.ids()
    assert ids[:2] == [1, 2]
    return ids[3:] if ids[2] == 1 else ids[2:]


def test_a_failover_that_the_slot_survives(
    source: PostgresSource, db: Database, standby: PostgresServer, delivered: Pipeline
) -> None:
    copy_slots(source, standby)
    worker = delivered.start()
    db.insert(2)  # The copy of the slot will send it again.
    delivered.catch_up()
    with source.server.stopped():
        worker.wait_for_log("DatabaseUnreachable", times=2)
        promote(standby, delivered).insert(3)
        assert delivered.ids() == [1, 2, 3]
    assert len({record.generation for record in delivered.records()}) == 1
    assert delivered.checkpoint()["progress"]["timeline"] == 2


def checked(pipeline: Pipeline) -> str:
    check = pipeline.spawn(command="check")
    check.succeeds()
    return check.output


def keep_failover_slots(source: PostgresSource, standby: PostgresServer) -> None:
    """As PostgreSQL's manual says, except for synchronized_standby_slots."""
    needs_postgres(source.admin, 17)
    source.admin.execute("SELECT pg_create_physical_replication_slot('standby', true)")
    standby.configure("primary_slot_name", "standby")
    standby.configure("sync_replication_slots", "on")
    active = "SELECT active FROM pg_replication_slots WHERE slot_name = 'standby'"
    wait_for("the standby to use its slot", lambda: source.admin.value(active))


@BOTH_DELIVERIES
def test_a_failover_slot_carries_the_stream_across_a_crash(
    source: PostgresSource, db: Database, standby: PostgresServer, pipeline: Pipeline
) -> None:
    keep_failover_slots(source, standby)
    db.create_table()
    assert "StandbyNotAwaited" in checked(pipeline)
    source.server.configure("synchronized_standby_slots", "standby")
    assert "StandbyNotAwaited" not in checked(pipeline)
    worker = pipeline.start()
    kept = "SELECT 1 FROM pg_replication_slots WHERE synced AND NOT temporary"
    with (
        suppress(psycopg.OperationalError),
        Load(db) as load,
        Database(standby.conninfo) as session,
    ):
        # The copy lasts only once the slot has passed a record of running transactions.
        wait_for(
            "the copy", lambda: db.rows("SELECT pg_log_standby_snapshot()") and session.rows(kept)
        )
        load.wait_for_more()
        source.server.stop(crashed=True)
    try:
        promoted = promote(standby, pipeline)
        promoted.insert(10_000_000)
        ids = pipeline.ids()
        if pipeline.spec["kafka"]["delivery"] == "AtLeastOnce":
            ids = list(dict.fromkeys(ids))
        assert ids == promoted.column("SELECT id FROM t ORDER BY id")
        assert "gap" not in worker.log
    finally:
        source.server.start()


def test_a_standby_that_holds_up_the_stream_is_named(
    source: PostgresSource, db: Database, standby: PostgresServer, delivered: Pipeline
) -> None:
    keep_failover_slots(source, standby)
    source.server.configure("synchronized_standby_slots", "standby")
    worker = delivered.start()
    with standby.stopped():
        db.insert(2)
        worker.wait_for_log(
            "StandbyAwaited: the server sends no changes until a standby reads the slot standby"
        )
        assert "StandbyAwaited" in checked(delivered)
    assert delivered.ids() == [1, 2]


@EACH_POLICY
def test_a_failover_that_loses_the_slot(
    source: PostgresSource, db: Database, standby: PostgresServer, delivered: Pipeline, policy: str
) -> None:
    db.insert(2)
    with source.server.stopped():
        promote(standby, delivered)
        assert_follows(policy, delivered, "SlotLost")
    assert delivered.ids() == [1, 100]


@EACH_POLICY
def test_a_failover_that_loses_delivered_commits(
    source: PostgresSource, db: Database, standby: PostgresServer, delivered: Pipeline, policy: str
) -> None:
    copy_slots(source, standby)
    promoted = promote(standby, delivered)
    delivered.database = db
    db.insert(2)  # The old primary is still in use, and the new one will never have this.
    delivered.run_once()
    delivered.database = promoted
    with source.server.stopped():
        write_past(delivered.position(), promoted)
        assert_follows(policy, delivered, "SourceRewound")
    assert ids_after_the_gap(delivered) == [50, 100]


def test_the_primary_is_found_behind_a_standby(
    source: PostgresSource, db: Database, standby: PostgresServer, delivered: Pipeline
) -> None:
    (listed,) = delivered.spec["source"]["standbys"]
    delivered.configure({"source.port": listed["port"], "source.standbys": None})
    worker = delivered.spawn()
    worker.wait_for_log("NoPrimary")
    worker.stop()
    delivered.configure({"source.standbys": [listed | {"port": source.endpoint.port}]})
    db.insert(2)
    delivered.run_once()
    assert delivered.ids() == [1, 2]


def test_neither_commits_nor_a_shutdown_wait_for_the_checkpoint(
    source: PostgresSource, db: Database, standby: PostgresServer, delivered: Pipeline
) -> None:
    """Of the clients that match `*`, the server prefers the one that connected first."""
    delivered.configure({"checkpoint.interval": "60m"})
    with standby.stopped():
        worker = delivered.start()
    source.server.configure("synchronous_standby_names", "*")
    chosen = "SELECT application_name FROM pg_stat_replication WHERE sync_state = 'sync'"
    assert wait_for("a synchronous standby", lambda: db.column(chosen)) == ["walreceiver"]
    db.insert(2)
    source.server.configure("synchronous_standby_names", "")
    with source.server.stopped():
        worker.wait_for_log("DatabaseUnreachable")


@EACH_POLICY
@pytest.mark.parametrize("wal", ["shorter", "longer"])
def test_a_source_restored_from_a_backup(
    source: PostgresSource, db: Database, delivered: Pipeline, tmp_path: Path, wal: str, policy: str
) -> None:
    """It has the same system id and timeline, and the slot as it was then."""
    with source.server.stopped():
        copy_folder(source.server.data, tmp_path / "backup")
    db.reconnect()
    db.execute(
        "INSERT INTO t SELECT 2, string_agg(md5(g::text), '') FROM generate_series(1, 9999) g"
    )
    delivered.run_once()
    with source.server.stopped():
        copy_folder(tmp_path / "backup", source.server.data)
    db.reconnect()
    if wal == "longer":
        write_past(delivered.position(), db)
    assert_follows(policy, delivered, "SourceRewound")
    assert ids_after_the_gap(delivered) == ([50, 100] if wal == "longer" else [100])


def test_only_a_reset_accepts_another_server(make_source: MakeSource, delivered: Pipeline) -> None:
    other = make_source()
    twin = delivered.database = other.create_database(delivered.database.name)
    twin.create_table()
    delivered.connect_to(other.endpoint)
    delivered.configure({"source.slot.onLoss": "Continue"})
    position = delivered.position()
    assert_stops(delivered, "SourceChanged")
    assert (twin.slots(), delivered.position()) == ([], position)
    request_reset(delivered)
    assert_goes_on(delivered, "SourceChanged")

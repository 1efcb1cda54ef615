"""Copies under nine writers and kills. VASTCDC_TEST_TRIALS sets the number of each."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random

import pytest

from harness.copies import Churn, assert_replay_is_the_table, fill, replay, table_rows
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.plugin import server_folder
from harness.servers import PostgresServer
from harness.source import PostgresSource
from harness.wait import wait_for

TRIALS = range(int(os.environ.get("VASTCDC_TEST_TRIALS", "2")))
ROWS = 4000


def trial(db: Database, pipeline: Pipeline, seed: int) -> None:
    random = Random(seed)
    exactly_once = seed % 2 == 0
    # Without a key, a repeat cannot be told from a twin.
    tables = ["t", "t", "log"] if exactly_once else ["t"]
    db.create_table()
    db.create_table("log", "id int, v text")
    db.execute(f"INSERT INTO t SELECT g, 'v' FROM generate_series(1, {2 * ROWS}, 2) g")
    fill(db, 200, "log")
    pipeline.configure(
        {
            "kafka.delivery": "ExactlyOnce" if exactly_once else "AtLeastOnce",
            "kafka.partitions": 2,
            "snapshot.mode": "Never",
        }
    )
    # openGauss can take minutes to make a slot under steady writes.
    pipeline.run_once("--stdout")
    pipeline.checkpoint_file.unlink()
    # Slow at first, since on a busy machine it takes seconds to see a record and kill the worker.
    pipeline.configure({"snapshot.mode": "Initial", "snapshot.maxRowsPerSecond": 200})
    with Churn(db, 2 * ROWS, tables, seed) as churn:
        for goal in sorted(random.sample(range(1, ROWS // 4), 2)):
            worker = pipeline.start()
            sent = lambda goal=goal: pipeline.kafka.written(pipeline.topic()) >= goal  # noqa: E731
            worker.wait_for(f"{goal} records", sent)
            worker.kill()
        assert pipeline.snapshots(), "the kills came after the copy"
        pipeline.configure({"snapshot.maxRowsPerSecond": 1500})
        pipeline.start().wait_for("the end of the copy", lambda: not pipeline.snapshots())
        churn.wait_for_more(20)
    for table in set(tables):
        assert_replay_is_the_table(pipeline, table)
    if not exactly_once:
        return
    # No row goes back to a version that it has left, not even for a while.
    left: set[tuple[str | None, ...]] = set()
    for record in pipeline.records():
        version = tuple(record.row.values())
        if record.value["type"] == "UPDATE" and "v" in record.value["old"][0]:
            left.add((record.row["id"], record.value["old"][0]["v"]))
        assert version[1] == "v" or version not in left


@ANY_DIALECT
@pytest.mark.parametrize("seed", TRIALS)
def test_the_replay_is_the_table(db: Database, pipeline: Pipeline, seed: int) -> None:
    trial(db, pipeline, seed)


@contextmanager
def synchronous_standby(source: PostgresSource) -> Iterator[PostgresServer]:
    """Commits are streamed at once, and visible only when it has applied them, 30 ms later."""
    standby = PostgresServer(server_folder("postgres"))
    standby.up_as_standby(source.server)
    standby.configure("recovery_min_apply_delay", "30ms")
    source.server.configure("synchronous_commit", "remote_apply")
    source.server.configure("synchronous_standby_names", "walreceiver")
    try:
        yield standby
    finally:
        source.server.configure("synchronous_standby_names", "")
        standby.down()


class TestWithASynchronousStandby:
    pytestmark = pytest.mark.only("postgres", reason="needs a standby")

    @pytest.fixture
    def source(self, make_source: Callable[..., PostgresSource]) -> PostgresSource:
        return make_source()

    @pytest.mark.parametrize("seed", TRIALS)
    def test_the_replay_is_the_table(
        self, source: PostgresSource, db: Database, pipeline: Pipeline, seed: int
    ) -> None:
        with synchronous_standby(source):
            db.reconnect()
            trial(db, pipeline, seed)

    def test_a_commit_that_was_streamed_before_a_restart_and_is_not_yet_visible(
        self, source: PostgresSource, db: Database, pipeline: Pipeline
    ) -> None:
        db.create_table()
        db.insert(1)
        pipeline.configure({"snapshot.mode": "Never"})
        pipeline.run_once()
        with synchronous_standby(source) as standby, Database(standby.conninfo) as there:
            there.execute("SELECT pg_wal_replay_pause()")
            writer = subprocess.Popen(["psql", "-Xqc", "DELETE FROM t", db.conninfo])
            waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
            wait_for("the commit to wait", lambda: db.rows(waiting))
            pipeline.run_once()
            assert (pipeline.ids(), db.column("SELECT id FROM t")) == ([1], [1])
            pipeline.configure({"request": {"id": "1", "action": "Snapshot"}})
            pipeline.start().wait_for_log("CopyWaiting")
            there.execute("SELECT pg_wal_replay_resume()")
            assert writer.wait() == 0
            assert replay(pipeline.records()) == table_rows(db) == {}

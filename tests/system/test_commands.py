"""--stdout, --exit-when-caught-up and drop."""

import json
import os

import pytest

from harness.database import Database
from harness.fixes import check, reasons
from harness.gaps import stop_on_loss
from harness.load import Load
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_truncate
from harness.worker import Worker


def test_stdout_prints_records_and_leaves_kafka_alone(db: Database, pipeline: Pipeline) -> None:
    needs_truncate(db)
    db.create_table()
    assert pipeline.run_once("--stdout").output == ""
    db.execute("INSERT INTO t VALUES (1, '张三')", "TRUNCATE t")
    insert, truncate = map(json.loads, pipeline.run_once("--stdout").output.splitlines())
    assert list(insert) == ["topic", "key", "value", "headers"]
    assert (insert["topic"], insert["key"], truncate["key"]) == (
        pipeline.topic(),
        {"id": "1"},
        None,
    )
    assert insert["value"]["data"] == [{"id": "1", "v": "张三"}]
    assert insert["headers"]["vastcdc-position"] < truncate["headers"]["vastcdc-position"]
    assert pipeline.run_once("--stdout").output == ""
    assert pipeline.topics() == set()


def test_stdout_shows_a_change_at_once(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure({"checkpoint.interval": "60m"})
    worker = pipeline.start("--stdout")
    db.insert(1)
    worker.wait_for("a whole line", lambda: worker.output.endswith("\n"))
    assert json.loads(worker.output)["key"] == {"id": "1"}


def test_exit_when_caught_up_delivers_what_came_before_it(db: Database, stopped: Pipeline) -> None:
    db.execute("DELETE FROM t")
    stopped.run_once()
    with Load(db) as load:
        load.wait_for_more()
        committed = load.ids
        stopped.run_once()  # It must end although the writes do not.
        assert stopped.ids()[2:][: len(committed)] == committed
    stopped.run_once()
    assert stopped.ids()[2:] == load.ids


def test_exit_when_caught_up_does_not_wait_for_an_open_transaction(
    db: Database, stopped: Pipeline
) -> None:
    with db.another_session() as writer:
        writer.execute("BEGIN", "INSERT INTO t VALUES (2)")
        stopped.run_once()
        assert stopped.ids() == [1]
        writer.execute("COMMIT")
    stopped.run_once()
    assert stopped.ids() == [1, 2]


@ANY_DIALECT
@pytest.mark.parametrize("below", ["", "not/made/yet"])
def test_check_and_run_refuse_a_read_only_state_folder(
    db: Database, pipeline: Pipeline, below: str
) -> None:
    db.create_table()
    pipeline.state_dir.chmod(0o555)
    pipeline.state_dir /= below
    if os.geteuid() == 0:
        pipeline.launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    assert reasons(check(pipeline)) == {"state folder": "StateDirUnusable"}
    pipeline.spawn().fails_with("StateDirUnusable")


def test_drop_removes_everything_and_allows_a_new_start(db: Database, stopped: Pipeline) -> None:
    for _ in range(2):  # With nothing left, it still succeeds.
        stopped.spawn(command="drop").succeeds()
        assert (db.slots(), db.publications()) == ([], [])
        assert not stopped.checkpoint_file.exists()
    stopped.start()
    db.insert(2)
    assert stopped.ids() == [2]


def test_drop_is_the_way_out_of_a_lost_slot(db: Database, stopped: Pipeline) -> None:
    db.drop_slots()
    stop_on_loss(stopped)
    stopped.spawn().fails_with("SlotLost")
    stopped.spawn(command="drop").succeeds()
    stopped.start()
    db.insert(2)
    assert stopped.ids() == [2]


def test_drop_spares_a_running_pipeline(db: Database, pipeline: Pipeline, worker: Worker) -> None:
    pipeline.catch_up()
    pipeline.spawn(command="drop").fails_with("SlotBusy")
    assert pipeline.checkpoint_file.exists()
    db.insert(1)
    worker.wait_for("the row", lambda: pipeline.kafka.read(pipeline.topic()))
    assert worker.connects == 1


def test_what_a_dba_manages_is_used_and_left_alone(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.create_table("unwanted")
    db.execute("CREATE PUBLICATION by_hand FOR TABLE t, unwanted")
    db.create_slot(pipeline.name)
    db.insert(1)
    db.insert(2, table="unwanted")
    pipeline.configure(
        {
            "source.slot": {"name": pipeline.name, "manage": False},
            "source.publication": {"name": "by_hand", "manage": False},
            "tables.include": ["public.t"],
        }
    )
    pipeline.run_once()
    assert (pipeline.ids(), pipeline.ids("unwanted")) == ([1], [])
    pipeline.spawn(command="drop").succeeds()
    assert db.slot().name == pipeline.name
    assert db.published_tables() == {"public.t", "public.unwanted"}

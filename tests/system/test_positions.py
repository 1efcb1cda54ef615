"""The checkpoint and the slot: their order, and what keeps a stream from starting."""

import json
from collections.abc import Callable

import pytest

from harness.database import Database
from harness.load import Load
from harness.marks import BOTH_DELIVERIES
from harness.pipeline import Pipeline
from harness.relay import Relay
from harness.source import PostgresSource, Source
from harness.worker import Worker

MakeSource = Callable[..., PostgresSource]
OWN_SERVER = pytest.mark.only("postgres", "standin", reason="needs a server with other settings")


def test_the_checkpoint_and_the_derived_names(db: Database, stopped: Pipeline) -> None:
    first = stopped.checkpoint()
    stopped.run_once()
    second = stopped.checkpoint()
    assert (first["version"], second["version"]) == (2, 2)
    assert second["epoch"] > first["epoch"]
    slot, checkpoint = stopped.positions()
    assert slot <= checkpoint if db.is_opengauss else slot == checkpoint  # It is held back there.
    assert checkpoint >= stopped.records()[0].commit_end
    assert [name[:8] for name in [db.slot().name, *db.publications()]] == ["vastcdc_"] * 2


def test_the_slot_is_never_told_more_than_the_checkpoint_holds(
    db: Database, pipeline: Pipeline, relay: Relay
) -> None:
    db.create_table()
    pipeline.run_once()
    told: list[tuple[int, int]] = []

    def note(status: bytes) -> None:
        # openGauss's frame has 65 bytes, and its own layout.
        flush = status[17:25][::-1] if len(status) == 65 else status[9:17]
        told.append((int.from_bytes(flush), pipeline.position()))

    relay.on_status = note
    worker = pipeline.start()
    with Load(db):
        worker.wait_for("ten positions to be confirmed", lambda: len(dict(told)) >= 10)
    assert [(flush, stored) for flush, stored in told if flush > stored] == []


def test_the_slot_waits_while_the_checkpoint_cannot_be_written(
    db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    pipeline.catch_up()
    with pipeline.checkpoint_unwritable():
        db.insert(1)
        worker.wait_for("the row to arrive", lambda: pipeline.kafka.read(pipeline.topic()))
        worker.wait_for_log("CheckpointUnavailable")
        worker.kill()
    db.wait_until_slots_are_free()
    slot, checkpoint = pipeline.positions()
    assert slot <= checkpoint
    pipeline.run_once()
    assert set(pipeline.ids()) == {1}


def test_the_slot_advances_while_the_tables_are_idle(
    source: Source, db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    elsewhere = source.create_database()
    elsewhere.execute("CREATE TABLE noise AS SELECT generate_series(1, 10000) AS id")
    end = db.wal_position()
    worker.wait_for("the slot to pass the other database's WAL", lambda: db.slot().confirmed >= end)
    assert pipeline.records() == []


@BOTH_DELIVERIES
def test_a_slot_that_lags_the_checkpoint_repeats_nothing(
    db: Database, stopped: Pipeline, relay: Relay
) -> None:
    """As after a crash between the two steps: the server never hears what was confirmed."""
    slot_before = db.slot().confirmed
    relay.drop_status = True
    worker = stopped.start()
    # Without replies, a server before 12.4 does not say again where its WAL ends.
    (record,) = worker.wait_for("the row", lambda: stopped.kafka.read(stopped.topic()))
    assert int(record.key["id"]) == 1
    worker.wait_for("its checkpoint", lambda: stopped.position() >= record.commit_end)
    worker.kill()
    relay.drop_status = False
    db.wait_until_slots_are_free()
    assert db.slot().confirmed == slot_before
    db.insert(2)
    stopped.run_once()
    assert stopped.ids() == [1, 2]


def test_a_damaged_checkpoint(db: Database, stopped: Pipeline) -> None:
    whole = stopped.checkpoint_file.read_text()
    bad_position = stopped.checkpoint()
    bad_position["progress"]["offset"]["sequence"] = "soon"
    before = db.slot()
    for damaged in ["", whole[: len(whole) // 2], "\0" * 64, "[]", json.dumps(bad_position)]:
        stopped.checkpoint_file.write_text(damaged)
        assert stopped.checkpoint_file.name in stopped.spawn().fails_with("CheckpointDamaged")
        db.wait_until_slots_are_free()
        assert (stopped.checkpoint_file.read_text(), db.slot()) == (damaged, before)
    stopped.checkpoint_file.write_text(whole)
    stopped.run_once()
    assert stopped.ids() == [1]


def test_a_slot_that_is_older_than_its_publication(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.create_slot(pipeline.name)
    db.insert(1)
    db.execute("CREATE PUBLICATION by_hand FOR TABLE t")
    pipeline.configure(
        {
            "source.slot": {"name": pipeline.name, "manage": False},
            "source.publication": {"name": "by_hand", "manage": False},
        }
    )
    assert "publication first" in pipeline.spawn().fails_with("PublicationMissing")


@OWN_SERVER
def test_wal_level_not_logical(pipeline: Pipeline, make_source: MakeSource) -> None:
    source = make_source("wal_level=replica")
    db = source.create_database(pipeline.database.name)
    db.create_table()
    pipeline.connect_to(source.endpoint)
    assert "wal_level = logical" in pipeline.spawn().fails_with("WalLevelNotLogical")
    assert (db.slots(), db.publications(), pipeline.position()) == ([], [], 0)


@pytest.mark.only("postgres", reason="changes a setting of the server")
def test_a_server_that_would_make_commits_wait_for_the_worker(
    source: PostgresSource, stopped: Pipeline
) -> None:
    before = stopped.positions()
    source.server.configure("synchronous_standby_names", "*")
    try:
        assert "synchronous_standby_names" in stopped.spawn().fails_with("SynchronousStandby")
    finally:
        source.server.configure("synchronous_standby_names", "")
    assert stopped.positions() == before


def test_a_transaction_that_is_older_than_the_publication_hides_no_table(
    source: Source, db: Database, pipeline: Pipeline
) -> None:
    """A slot that openGauss begins during such a transaction does not see the publication."""
    db.create_table()
    with source.admin.another_session() as elsewhere:
        elsewhere.execute("BEGIN", "SELECT txid_current()")
        worker = pipeline.spawn()
        worker.wait_for_log("publishing public.t")
        for _ in range(3):
            db.execute("SELECT txid_current()", "CHECKPOINT")  # Each logs what is running.
        elsewhere.execute("COMMIT")
    worker.wait_for_log("streaming from")
    db.insert(1)
    assert pipeline.ids() == [1]

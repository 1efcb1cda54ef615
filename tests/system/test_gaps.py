"""A slot, publication or checkpoint that is not as it was left, and the ways on from there."""

import json
import signal

import pytest

from harness.database import Database
from harness.gaps import (
    EACH_POLICY,
    assert_follows,
    assert_goes_on,
    assert_stops,
    request_reset,
    stop_on_loss,
)
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT, AT_LEAST_ONCE, BOTH_DELIVERIES, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.publications import needs_postgres
from harness.source import PostgresSource

pytestmark = ANY_DIALECT

# What the operator puts in the place of a deleted ConfigMap.
MARKED_AS_LOST = json.dumps({"version": 1, "epoch": 0, "progress": None, "lost": True})


def lose_a_row_with_the_slot(db: Database, *, make_again: bool = False) -> None:
    name = db.slot().name
    db.drop_slots()
    db.insert(2)
    if make_again:
        db.create_slot(name)


@EACH_POLICY
@pytest.mark.parametrize("make_again", [False, True], ids=["dropped", "made again"])
def test_a_lost_slot(db: Database, delivered: Pipeline, make_again: bool, policy: str) -> None:
    lose_a_row_with_the_slot(db, make_again=make_again)
    assert_follows(policy, delivered, "SlotLost")
    assert delivered.ids() == [1, 100]


@AT_LEAST_ONCE
@pytest.mark.parametrize("make_again", [False, True], ids=["dropped", "made again"])
def test_a_stop_leaves_the_evidence_as_it_is(
    db: Database, delivered: Pipeline, make_again: bool
) -> None:
    name = db.slot().name
    lose_a_row_with_the_slot(db, make_again=make_again)
    stop_on_loss(delivered)
    before = db.slots(), delivered.position()
    assert name in delivered.spawn().fails_with("SlotLost")
    db.wait_until_slots_are_free()
    assert (db.slots(), delivered.position()) == before


@EACH_POLICY
@pytest.mark.only("postgres", reason="changes a setting of the server")
def test_an_invalidated_slot(
    source: PostgresSource, db: Database, delivered: Pipeline, policy: str
) -> None:
    needs_postgres(db, 13)
    source.server.configure("max_slot_wal_keep_size", "1MB")
    try:
        for id_ in range(2, 6):
            db.insert(id_)
            db.execute("SELECT pg_switch_wal()", "CHECKPOINT")
    finally:
        source.server.configure("max_slot_wal_keep_size", "-1")
    assert db.value("SELECT wal_status FROM pg_replication_slots") == "lost"
    assert_follows(policy, delivered, "SlotLost")


def test_a_publication_that_was_gone_for_a_while(db: Database, delivered: Pipeline) -> None:
    """PostgreSQL 18 says so only in a warning."""
    (name,) = db.publications()
    db.execute(f'ALTER DATABASE "{db.name}" SET client_min_messages = error')
    db.execute(f"DROP PUBLICATION {name}")
    db.insert(2)
    db.execute(f"CREATE PUBLICATION {name} FOR TABLE t")
    assert "PublicationMissing" in delivered.run_once().log
    assert delivered.ids() == [1, 2]


@EACH_POLICY
def test_a_dropped_publication(db: Database, delivered: Pipeline, policy: str) -> None:
    delivered.configure({"source.resyncAfterDdl": False})  # It would bring the lost row.
    db.execute(f"DROP PUBLICATION {db.publications()[0]}")
    db.insert(2)
    assert_follows(policy, delivered, "PublicationMissing")
    assert delivered.ids() == [1, 100]


@EXACTLY_ONCE
@pytest.mark.parametrize("fate", ["deleted", "marked as lost", "restored"])
def test_kafka_makes_up_for_the_checkpoint(db: Database, delivered: Pipeline, fate: str) -> None:
    old = delivered.checkpoint_file.read_text()
    db.insert(2)
    delivered.run_once()
    if fate == "deleted":
        delivered.checkpoint_file.unlink()
    else:
        delivered.checkpoint_file.write_text(old if fate == "restored" else MARKED_AS_LOST)
    db.insert(3)
    delivered.run_once()
    assert delivered.ids() == [1, 2, 3]
    assert len({record.generation for record in delivered.records()}) == 1
    assert not delivered.checkpoint().get("lastGap")


@EXACTLY_ONCE
@EACH_POLICY
def test_a_deleted_checkpoint_does_not_hide_a_lost_slot(
    db: Database, delivered: Pipeline, policy: str
) -> None:
    lose_a_row_with_the_slot(db)
    delivered.checkpoint_file.unlink()
    assert_follows(policy, delivered, "SlotLost")


@AT_LEAST_ONCE
@EACH_POLICY
def test_a_lost_checkpoint_without_a_witness(
    db: Database, delivered: Pipeline, policy: str
) -> None:
    delivered.checkpoint_file.write_text(MARKED_AS_LOST)
    db.insert(2)
    assert_follows(policy, delivered, "CheckpointLost")
    # On openGauss, another test's transaction can keep the slot before the first row.
    repeated = [[1, 1, 2, 100]] if db.is_opengauss else []
    assert delivered.ids() in [[1, 2, 100], *repeated]


@AT_LEAST_ONCE
@EACH_POLICY
def test_a_restored_checkpoint_without_a_witness(
    db: Database, delivered: Pipeline, policy: str
) -> None:
    old = delivered.checkpoint_file.read_text()
    db.insert(2)
    delivered.run_once()
    slot = db.slot()
    if slot.confirmed < delivered.position():  # On openGauss, the slot can wait a minute or more.
        offset = delivered.checkpoint()["progress"]["offset"]["token"]
        db.execute(f"SELECT pg_replication_slot_advance('{slot.name}', '{offset}')")
    delivered.checkpoint_file.write_text(old)
    assert_follows(policy, delivered, "SlotLost")
    assert delivered.ids() == [1, 2, 100]


def test_a_reset_runs_once_for_each_id(db: Database, delivered: Pipeline) -> None:
    for id_, request in [(2, "first"), (3, "first"), (4, "second")]:
        db.insert(id_)
        request_reset(delivered, request)
        delivered.run_once()
    assert delivered.ids() == [1, 2, 3, 4]
    first, second, third, fourth = (record.generation for record in delivered.records())
    assert first < second == third < fourth
    stop_on_loss(delivered)
    db.drop_slots()
    assert_stops(delivered, "SlotLost")


def test_a_crash_after_the_new_slot_is_made_forgets_no_gap(
    db: Database, delivered: Pipeline, kafka_relay: KafkaRelay
) -> None:
    lose_a_row_with_the_slot(db)
    delivered.configure({"source.slot.onLoss": "Continue"})
    with kafka_relay.stalled():
        worker = delivered.spawn()
        worker.wait_for_log("created the slot")
        worker.kill()
    assert delivered.checkpoint()["lastGap"]["reason"] == "SlotLost"
    assert_follows("Stop", delivered, "SlotLost")


def test_a_slot_that_a_dba_manages_is_not_made_again(db: Database, delivered: Pipeline) -> None:
    name = db.slot().name
    lose_a_row_with_the_slot(db)
    delivered.configure({"source.slot": {"name": name, "manage": False, "onLoss": "Continue"}})
    assert name in delivered.spawn().fails_with("SlotMissing")
    db.create_slot(name)
    assert_goes_on(delivered, "SlotLost")


@BOTH_DELIVERIES
def test_a_slot_that_another_worker_moved_meanwhile_is_no_gap(
    db: Database, delivered: Pipeline, kafka_relay: KafkaRelay
) -> None:
    """The slow worker has read the checkpoint before the other one ran, and the slot after."""
    with kafka_relay.trap("Metadata") as trap:
        slow = delivered.spawn("--exit-when-caught-up")
        slow.wait_for("its first request", lambda: trap.frame)
        slow.send(signal.SIGSTOP)
    db.insert(2)
    delivered.run_once()
    db.insert(3)
    slow.send(signal.SIGCONT)
    slow.succeeds()
    assert delivered.ids() == [1, 2, 3]

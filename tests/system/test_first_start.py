"""Without a checkpoint, a first start is told from a later one, and from another's slot."""

import shutil
from collections.abc import Callable

import pytest

from harness.database import Database
from harness.fixes import check, reasons
from harness.gaps import EACH_POLICY, assert_follows, stop_on_loss
from harness.marks import ANY_DIALECT, AT_LEAST_ONCE
from harness.pipeline import Pipeline

pytestmark = [ANY_DIALECT, AT_LEAST_ONCE]


def leave_the_publication_to_a_dba(db: Database, pipeline: Pipeline) -> None:
    """Then only the topic, whose name is not the pipeline's, can be a witness."""
    db.create_table()
    db.execute("CREATE PUBLICATION by_hand FOR TABLE t")
    pipeline.configure(
        {"source.publication": {"name": "by_hand", "manage": False}, "kafka.topic": pipeline.name}
    )


def deliver(db: Database, pipeline: Pipeline, id_: int) -> None:
    pipeline.run_once()
    db.insert(id_)
    pipeline.run_once()


@EACH_POLICY
def test_a_deleted_state_folder_does_not_hide_a_lost_slot(
    db: Database, delivered: Pipeline, policy: str
) -> None:
    db.drop_slots()
    db.insert(2)
    shutil.rmtree(delivered.state_dir)
    stop_on_loss(delivered)
    assert reasons(check(delivered)) == {"checkpoint": "SlotLost"}
    assert_follows(policy, delivered, "SlotLost")
    assert delivered.ids() == [1, 100]


def test_our_records_are_a_witness_until_a_drop(db: Database, pipeline: Pipeline) -> None:
    leave_the_publication_to_a_dba(db, pipeline)
    deliver(db, pipeline, 1)
    db.drop_slots()
    shutil.rmtree(pipeline.state_dir)
    stop_on_loss(pipeline)
    pipeline.spawn().fails_with("SlotLost")
    assert db.slots() == []
    pipeline.spawn(command="drop").succeeds()
    deliver(db, pipeline, 2)
    assert len(pipeline.kafka.read(pipeline.name)) == 2
    assert not pipeline.checkpoint().get("lastGap")


def test_the_records_of_others_are_no_witness(db: Database, pipeline: Pipeline) -> None:
    leave_the_publication_to_a_dba(db, pipeline)
    pipeline.kafka.create_topic(pipeline.name)
    pipeline.kafka.write(pipeline.name, [("from", "Canal")])
    deliver(db, pipeline, 1)
    assert len(pipeline.kafka.read(pipeline.name)) == 2
    assert not pipeline.checkpoint().get("lastGap")


def test_a_start_after_a_drop_needs_no_state(db: Database, delivered: Pipeline) -> None:
    delivered.spawn(command="drop").succeeds()
    shutil.rmtree(delivered.state_dir)
    deliver(db, delivered, 2)
    assert delivered.ids() == [1, 2]


def test_a_first_start_that_was_cut_short_is_no_gap(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure({"source.slot": {"name": pipeline.name, "manage": False}})
    pipeline.spawn().fails_with("SlotMissing")
    assert db.publications()
    pipeline.configure({"source.slot.manage": True})
    deliver(db, pipeline, 1)
    assert pipeline.ids() == [1]


def test_a_slot_of_unknown_age_is_used_and_reported(db: Database, delivered: Pipeline) -> None:
    delivered.checkpoint_file.unlink()
    db.insert(2)
    assert reasons(check(delivered), "warning")["checkpoint"] == "CheckpointLost"
    assert "CheckpointLost" in delivered.run_once().log
    assert set(delivered.ids()) == {1, 2}  # The slot of openGauss can lag, and send 1 again.
    assert delivered.checkpoint()["lastGap"]["reason"] == "CheckpointLost"


@pytest.mark.parametrize("command", ["run", "drop"])
def test_the_slot_of_another_pipeline_is_left_alone(
    db: Database, delivered: Pipeline, make_pipeline: Callable[[Database], Pipeline], command: str
) -> None:
    second = make_pipeline(db)
    second.state_dir = delivered.state_dir
    second.configure(
        {"source.slot.name": db.slot().name, "source.publication.name": db.publications()[0]}
    )
    db.insert(2)
    assert reasons(check(second)) == {"checkpoint": "SlotClaimed"}
    assert delivered.name in second.spawn(command=command).fails_with("SlotClaimed")
    delivered.run_once()
    assert delivered.ids() == [1, 2]

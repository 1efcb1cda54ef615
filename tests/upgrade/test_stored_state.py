"""Today's worker goes on from whatever the released one has stored."""

from collections.abc import Callable
from typing import Any

import pytest

from harness.copies import assert_replay_is_the_table, fill, is_copied
from harness.database import Database
from harness.gaps import assert_goes_on, assert_stops, request_reset
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.tampering import behind_the_stream
from harness.worker import BIN_DIR
from upgrade import RELEASED

pytestmark = ANY_DIALECT
ROWS = 2000


@pytest.fixture
def pipeline(db: Database, make_pipeline: Callable[[Database], Pipeline]) -> Pipeline:
    """It runs the released worker until `upgrade`. The tables t and small have rows."""
    for table, rows in (("t", ROWS), ("small", 3)):
        db.create_table(table)
        fill(db, rows, table)
    db.execute("ANALYZE t", "ANALYZE small")
    made = make_pipeline(db)
    made.configure({"snapshot.mode": None})
    made.use_plain_names()
    made.bin_dir = RELEASED
    return made


def upgrade(pipeline: Pipeline) -> None:
    pipeline.database.wait_until_slots_are_free()
    assert pipeline.checkpoint()["version"] == 1
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.bin_dir = BIN_DIR


def unfinished(pipeline: Pipeline) -> list[Any]:
    """The snapshots in a checkpoint of version 1."""
    progress = pipeline.checkpoint_file.exists() and pipeline.checkpoint()["progress"]
    return list(progress["copies"]["owed"].values()) if progress else []


@BOTH_DELIVERIES
@pytest.mark.parametrize("plugin", ["pgoutput", "wal2json", "mppdb_decoding"])
def test_idle(db: Database, pipeline: Pipeline, plugin: str) -> None:
    if plugin != "pgoutput" and not db.has_plugin(plugin):
        pytest.skip(f"the server has no {plugin}")
    pipeline.configure({"source.plugin": plugin})
    pipeline.run_once()
    db.insert(ROWS + 1)
    pipeline.run_once()
    before, generation = pipeline.records(), pipeline.generation()
    db.insert(ROWS + 2)
    upgrade(pipeline)
    for _ in range(2):
        pipeline.run_once()
    *earlier, last = pipeline.records()
    assert (earlier, last.key, last.generation) == (before, {"id": str(ROWS + 2)}, generation)
    assert pipeline.ids("small") == [1, 2, 3]
    assert (pipeline.checkpoint()["version"], pipeline.checkpoint().get("lastGap")) == (2, None)


@EXACTLY_ONCE
def test_only_the_state_record_is_left(db: Database, pipeline: Pipeline) -> None:
    pipeline.run_once()
    db.insert(ROWS + 1)
    upgrade(pipeline)
    pipeline.checkpoint_file.unlink()
    pipeline.run_once()
    assert pipeline.ids() == list(range(1, ROWS + 2))


@BOTH_DELIVERIES
def test_mid_copy(db: Database, pipeline: Pipeline, delivery: str) -> None:
    pipeline.configure({"snapshot.maxRowsPerSecond": 100})
    worker = pipeline.start()
    worker.wait_for("a chunk", lambda: any("bookmark" in each for each in unfinished(pipeline)))
    worker.kill() if delivery == "ExactlyOnce" else worker.stop()
    assert len(pipeline.records()) < ROWS
    db.execute("UPDATE t SET v = 'new' WHERE id = 1", "DELETE FROM t WHERE id = 2")
    upgrade(pipeline)
    pipeline.run_once()
    copied = [int(record.key["id"]) for record in pipeline.records() if is_copied(record)]
    assert copied == list(range(1, ROWS + 1))
    assert pipeline.ids("small") == [1, 2, 3]
    assert_replay_is_the_table(pipeline)


@EXACTLY_ONCE
def test_mid_resync(db: Database, pipeline: Pipeline) -> None:
    pipeline.run_once()
    with behind_the_stream(pipeline):
        db.execute("UPDATE t SET v = 'lost' WHERE id % 2 = 0")
    request = {"id": "1", "action": "Resync"}
    pipeline.configure({"request": request, "snapshot.maxRowsPerSecond": 50})
    worker = pipeline.start()
    worker.wait_for("the first repairs", lambda: len(pipeline.kafka.read(pipeline.topic())) > ROWS)
    worker.kill()
    assert any(each.get("resync") for each in unfinished(pipeline))
    upgrade(pipeline)
    pipeline.run_once()
    assert sorted(pipeline.ids()[ROWS:]) == list(range(2, ROWS + 1, 2))
    assert pipeline.ids("small") == [1, 2, 3]
    assert_replay_is_the_table(pipeline)


@BOTH_DELIVERIES
def test_with_an_open_gap(db: Database, pipeline: Pipeline) -> None:
    pipeline.configure({"source.slot.onLoss": "Stop"})
    pipeline.run_once()
    (publication,) = db.publications()
    db.execute(f'DROP PUBLICATION "{publication}"')
    db.insert(ROWS + 1)
    pipeline.spawn().fails_with("PublicationMissing")
    assert pipeline.checkpoint()["lastGap"]["open"]
    db.execute("DELETE FROM t WHERE id = 100")
    upgrade(pipeline)
    assert_stops(pipeline, "PublicationMissing")
    request_reset(pipeline)
    assert_goes_on(pipeline, "PublicationMissing")
    assert pipeline.ids() == [*range(1, ROWS + 1), 100]

"""Several readers copy one table, each a range of its keys."""

import pytest

from harness.copies import Churn, assert_replay_is_the_table, fill, wait_until_mid_copy
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline

pytestmark = ANY_DIALECT
ROWS = 210_000  # Enough for two ranges.


def kill_while_both_ranges_are_read(pipeline: Pipeline) -> None:
    pipeline.database.execute("ANALYZE t")
    pipeline.configure({"snapshot.maxRowsPerSecond": 500})
    worker = pipeline.start()
    wait_until_mid_copy(pipeline)

    def both_have_moved() -> bool:
        first, second = pipeline.snapshots()[0]["ranges"]
        return bool(first.get("after")) and second["after"] != first["until"]

    worker.wait_for("a chunk of each range", both_have_moved)
    worker.kill()
    pipeline.configure({"snapshot.maxRowsPerSecond": None})


@pytest.mark.slow
def test_ranges_of_a_composite_key_meet_exactly(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "a int, b text, PRIMARY KEY (b, a)")
    values = "g % 7, substr('''\\键B a', (g - g % 7) % 6 + 1, 1) || (g - g % 7)"
    db.execute(f"INSERT INTO t SELECT {values} FROM generate_series(1, {ROWS}) g")
    kill_while_both_ranges_are_read(pipeline)
    pipeline.configure({"snapshot.parallelism": 1})  # The stored ranges hold for any number.
    pipeline.run_once()
    keys = [message.key() for message in pipeline.kafka.messages(pipeline.topic())]
    assert len(keys) == len(set(keys)) == ROWS


@pytest.mark.slow
def test_rows_that_move_between_ranges(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, ROWS)
    with Churn(db, 2 * ROWS, writers=3):
        kill_while_both_ranges_are_read(pipeline)
        pipeline.start().wait_for_log("finished reading public.t")
    assert_replay_is_the_table(pipeline)

"""Memory does not grow with the size of a transaction."""

import os
from collections.abc import Callable

import pytest

from harness.database import Database
from harness.pipeline import Pipeline
from harness.wait import PATIENCE

ROWS = int(os.environ.get("VASTCDC_TEST_LARGE_ROWS", "5000000"))


@pytest.mark.slow
@pytest.mark.only("postgres", "external", reason="too many rows for the stand-in")
def test_millions_of_rows_in_one_transaction(
    db: Database, pipeline: Pipeline, record_property: Callable[[str, object], None]
) -> None:
    db.create_table()
    worker = pipeline.start()
    db.execute(f"INSERT INTO t SELECT g, repeat('x', 30) FROM generate_series(1, {ROWS}) g")
    pipeline.catch_up(timeout=8 * PATIENCE)
    peak = worker.peak_memory() / 2**20
    record_property("peak MiB", round(peak))
    assert peak < 128
    worker.stop()
    assert list(pipeline.spill_dir.iterdir()) == []

    times_seen = bytearray(ROWS + 1)
    for message in pipeline.kafka.messages(pipeline.topic()):
        times_seen[int((message.key() or b"")[7:-2])] += 1  # {"id":"N"}, without parsing JSON.
    assert times_seen.count(1) == ROWS


@pytest.mark.only("postgres", "external", reason="too many rows for the stand-in")
def test_memory_goes_back_after_a_backlog(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    worker = pipeline.start()
    # The buffers that it keeps take about 11 MiB, and the backlog 30.
    limit = worker.anonymous_memory() + (20 << 20)
    first_peak = worker.peak_memory()
    db.execute("INSERT INTO t SELECT g, repeat(md5(g::text), 30) FROM generate_series(1, 20000) g")
    pipeline.catch_up()
    assert worker.peak_memory() - first_peak > 20 << 20
    worker.wait_for("the heap to shrink", lambda: worker.anonymous_memory() < limit)


def test_a_transaction_over_the_spill_limit_waits_for_a_higher_one(
    db: Database, stopped: Pipeline
) -> None:
    stopped.run_once()
    db.execute("INSERT INTO t SELECT g, repeat('x', 100000) FROM generate_series(2, 1000) g")
    stopped.configure({"worker.spillLimit": "1Mi"})
    assert "worker.spillLimit" in stopped.spawn().fails_with("TransactionTooLarge")
    assert stopped.ids() == [1]
    stopped.configure({"worker.spillLimit": None})
    stopped.run_once()
    assert stopped.ids() == list(range(1, 1001))
    assert list(stopped.spill_dir.iterdir()) == []

"""Rows near and far past the size of a record."""

from collections.abc import Callable

import pytest

from harness.copies import differences
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline

pytestmark = ANY_DIALECT

MB = 1_000_000


def resync(pipeline: Pipeline) -> str:
    pipeline.configure({"request": {"id": str(len(pipeline.workers)), "action": "Resync"}})
    return pipeline.run_once().log


def test_a_resync_delivers_a_row_that_fits_without_its_old_one(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table("t", "id int PRIMARY KEY, n int, v text")
    pipeline.configure({"kafka.format": "debezium", "snapshot.mode": "Initial"})
    db.execute("INSERT INTO t VALUES (4711, 0, repeat('x', 640000))")
    pipeline.run_once()
    db.execute("UPDATE t SET n = 1")
    assert '{"id":"4711"}' in pipeline.spawn().fails_with("RecordTooLarge")
    pipeline.configure({"onBadRow": "DeadLetter"})
    pipeline.run_once()
    assert "still differs" not in resync(pipeline)
    repair = pipeline.records()[-1].value
    assert (repair["op"], repair["before"], repair["after"]["n"]) == ("u", None, 1)
    assert differences(pipeline) == (0, 0, 0)

    for size, words in ((2 * MB, "1 of its rows became dead letters"), (5 * MB, "too large")):
        db.execute(f"UPDATE t SET v = repeat('x', {size})")
        log = resync(pipeline)
        assert "ResyncIncomplete: the resync of public.t sent 0 changes" in log
        assert words in log
    assert differences(pipeline) == (0, 0, 1)


@pytest.mark.parametrize(
    ("size", "change"),
    [(40 * MB, "n = n + 1"), (100 * MB, "v = v || 'y'")],
    ids=["beside", "itself"],
)
def test_a_huge_bad_row_is_held_once(
    db: Database,
    pipeline: Pipeline,
    size: int,
    change: str,
    record_property: Callable[[str, object], None],
) -> None:
    db.create_table("t", "id int PRIMARY KEY, n int, v text")
    pipeline.use_plain_names()
    pipeline.configure({"onBadRow": "DeadLetter"})
    worker = pipeline.start()
    pipeline.catch_up()
    idle = worker.peak_memory()
    db.execute(f"INSERT INTO t VALUES (1, 0, repeat('x', {size}))", *[f"UPDATE t SET {change}"] * 2)
    pipeline.catch_up()
    record_property("peak MiB", round(worker.peak_memory() / 2**20))
    assert worker.peak_memory() - idle < 3 * size
    letters = pipeline.kafka.read(f"{pipeline.name}-dead")
    assert [letter.value["key"] for letter in letters] == [{"id": "1"}] * 3

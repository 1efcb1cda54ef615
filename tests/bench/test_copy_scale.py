"""The figures of docs/snapshots.md: `make bench-copy`."""

import os
import time
from collections.abc import Callable

import pytest

from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.wait import wait_for

SIZES = [int(rows) for rows in os.environ.get("BENCH_ROWS", "2000000 20000000").split()]


def measure(pipeline: Pipeline, command: str, *flags: str) -> str:
    usage = pipeline.folder / "usage"
    pipeline.launcher = ["/usr/bin/time", "--format=%U %S %M", f"--output={usage}"]
    start = time.monotonic()
    process = pipeline.spawn(*flags, command=command)
    wait_for(command, lambda: not process.running, timeout=3000)
    seconds = time.monotonic() - start
    process.succeeds()
    user, system, kibibytes = map(float, usage.read_text().split())
    return f"{seconds:.1f} s, {user + system:.1f} s of processor, {kibibytes / 1024:.0f} MiB"


@ANY_DIALECT
@pytest.mark.timeout(0)
@pytest.mark.parametrize("rows", SIZES)
def test_copy_and_verify(
    db: Database, pipeline: Pipeline, rows: int, record_property: Callable[[str, object], None]
) -> None:
    db.create_table("t", "id bigint PRIMARY KEY, v text, n int")
    db.execute(
        f"INSERT INTO t SELECT g, md5(g::text), g % 1000 FROM generate_series(1, {rows}) g",
        "VACUUM ANALYZE t",
    )
    pipeline.configure({"snapshot.mode": None, "checkpoint.interval": None})
    record_property("copy", measure(pipeline, "run", "--exit-when-caught-up"))
    db.wait_until_slots_are_free()
    record_property("verify", measure(pipeline, "verify"))
    assert f"{rows}  {rows:>12}" in pipeline.workers[-1].output

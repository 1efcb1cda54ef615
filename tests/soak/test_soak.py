"""One worker under steady load and routine work, for hours."""

import json
import os
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import pytest

from harness.copies import fill, verify
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.monitoring import ON_LOOPBACK, Port
from harness.pipeline import Pipeline
from harness.worker import Worker

SECONDS = 60 * float(os.environ.get("SOAK_MINUTES", "120"))
RATE = os.environ.get("SOAK_RATE", "200")
STEP_SECONDS = 10
MOST_GROWTH = 2 << 20
SPARE_FILES = 2  # Idle connections to Kafka close and open again.
# Each step takes the next. Between them they leave the tables as large as they were.
ROUTINE = [
    ["UPDATE accounts SET n = n + 1, note = repeat(md5(id::text), 10)"],  # It spills to disk.
    ["VACUUM ANALYZE"],
    ["ALTER TABLE t ADD spare int DEFAULT 7"],  # A repair.
    ["VACUUM FULL sessions"],
    ["ALTER TABLE t DROP spare", "UPDATE t SET v = md5(v)"],
    ["CREATE SCHEMA job", "CREATE TABLE job.t AS SELECT * FROM t", "DROP SCHEMA job CASCADE"],
    ["ALTER TABLE t ALTER v TYPE text USING md5(v)"],
    ["CHECKPOINT"],
    *[[]] * 4,
]


class Usage(NamedTuple):
    memory: float
    files: float
    threads: float

    @classmethod
    def of(cls, worker: Worker) -> "Usage":
        process = Path(f"/proc/{worker.pid}")
        files, threads = (len(list((process / name).iterdir())) for name in ("fd", "task"))
        return cls(worker.anonymous_memory(), files, threads)

    @classmethod
    def typical(cls, samples: list["Usage"]) -> "Usage":
        return cls(*map(median, zip(*samples, strict=True)))


@contextmanager
def steady_load(db: Database) -> Iterator[None]:
    script = Path(__file__).with_name("load.sql")
    command = ["pgbench", "--no-vacuum", f"--rate={RATE}", f"--time={2 * SECONDS:.0f}"]
    with subprocess.Popen([*command, f"--file={script}", db.conninfo]) as pgbench:
        try:
            yield
            assert pgbench.poll() is None, "the load has ended early"
        finally:
            pgbench.terminate()


def count_each_accounts_changes(pipeline: Pipeline) -> Counter[int]:
    """A lost or repeated change breaks the count. No record is kept, so a day's worth fits."""
    counts: Counter[int] = Counter()
    message: Any
    for message in pipeline.kafka.messages(pipeline.topic("accounts")):
        (row,) = json.loads(message.value())["data"]
        counts[int(row["id"])] += 1
        assert int(row["n"]) == counts[int(row["id"])], row
    return counts


@ANY_DIALECT
@pytest.mark.timeout(2 * SECONDS + 900)
def test_memory_stays_flat_and_nothing_reconnects(
    db: Database, pipeline: Pipeline, record_property: Callable[[str, object], None]
) -> None:
    db.create_table()
    db.create_table("accounts", "id int PRIMARY KEY, n bigint, note text, at timestamptz")
    db.create_table("sessions")
    fill(db, 200)
    db.execute("INSERT INTO accounts SELECT g, 1 FROM generate_series(1, 10000) g")
    pipeline.configure({"checkpoint.interval": None, "snapshot.mode": None})
    worker = pipeline.start(ON_LOOPBACK)
    pipeline.catch_up()
    port, routine, samples = Port(worker), cycle(ROUTINE), []

    with steady_load(db):
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            time.sleep(STEP_SECONDS)
            db.execute(*next(routine))
            assert port.passes("/healthz")
            assert port.passes("/readyz")
            assert port.passes("/metrics")
            samples.append(Usage.of(worker))
            print(*samples[-1], flush=True)
    pipeline.catch_up()

    # The first quarter lets caches and buffers fill.
    quarter = len(samples) // 4
    early, late = Usage.typical(samples[quarter : 2 * quarter]), Usage.typical(samples[-quarter:])
    counts = count_each_accounts_changes(pipeline)
    record_property(
        "outcome",
        f"{counts.total()} changes; {early.memory / 2**20:.1f} MiB in the second quarter,"
        f" and {late.memory / 2**20:.1f} in the last",
    )
    assert counts == dict(db.rows("SELECT id, n FROM accounts"))
    assert worker.connects == 1
    assert [line for line in worker.log.splitlines() if " info " not in line] == []
    assert late.memory <= early.memory + MOST_GROWTH
    assert late.files <= early.files + SPARE_FILES
    assert late.threads <= early.threads
    assert verify(pipeline)[0] == 0

"""The time from a commit to a consumer, under a steady load."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median, quantiles

from bench.contenders import DEBEZIUM_FOR_LATENCY, Debezium, VastCdc
from bench.races import turns
from bench.stage import Stage
from bench.workloads import ORDER_VALUES, bulk
from harness.connect import Connect
from harness.database import Database
from harness.source import Endpoint
from harness.wait import wait_for

RATE = 2000
SETTLING_SECONDS = 3
SECONDS = 10
INSERT_ORDER = f"INSERT INTO t0 SELECT {ORDER_VALUES} FROM nextval('ids') g;"


@contextmanager
def _vastcdc(stage: Stage, endpoint: Endpoint, db: Database, delivery: str) -> Iterator[str]:
    ours = VastCdc(stage, endpoint, db, {"kafka.format": "debezium", "kafka.delivery": delivery})
    worker = ours.pipeline.start()
    try:
        yield ours.prefix
    finally:
        worker.kill()


@contextmanager
def _debezium(stage: Stage, endpoint: Endpoint, db: Database, connect: Connect) -> Iterator[str]:
    theirs = Debezium(stage, endpoint, db, connect, DEBEZIUM_FOR_LATENCY)
    theirs.start()
    connect.wait_until_streaming(theirs.name)
    yield theirs.prefix
    theirs.stop()


@contextmanager
def following(stage: Stage, db: Database, prefix: str) -> Iterator[list[float]]:
    """At its end, the list gets the age in milliseconds at which each row of t0 was consumed."""
    output = stage.new_folder() / "ages"
    with output.open("w") as file:
        consumer = subprocess.Popen(stage.consumer("follow", f"{prefix}public.t0"), stdout=file)
    try:
        wait_for("the consumer", output.read_text)
        ages: list[float] = []
        yield ages
        count = "SELECT count(*) FROM t0"
        wait_for("every record", lambda: output.read_text().count("\n") == db.value(count) + 1)
        ages += [int(age) / 1000 for age in output.read_text().split()[1:]]
    finally:
        consumer.kill()
        consumer.wait()


def pgbench(stage: Stage, db: Database, script: str, rate: int, seconds: int) -> list[str]:
    file = stage.new_folder() / "load.sql"
    file.write_text(script)
    load = f"--rate={rate} --time={seconds} --client=4 --protocol=prepared"
    return ["pgbench", "--no-vacuum", *load.split(), f"--file={file}", db.conninfo]


def _ages(stage: Stage, db: Database, prefix: str) -> list[float]:
    """Of the records that come after the settling."""
    seconds = SETTLING_SECONDS + SECONDS
    with following(stage, db, prefix) as ages:
        command = pgbench(stage, db, INSERT_ORDER, RATE, seconds)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    assert len(ages) > 0.95 * RATE * seconds, "a void run: too few commits"
    return ages[RATE * SETTLING_SECONDS :]


def measure(stage: Stage, delivery: str, rounds: int) -> dict[str, tuple[float, float]]:
    """For each contender, the medians of its p50 and p99."""
    runs: dict[str, list[tuple[float, float]]] = {"VastCDC": [], "Debezium": []}
    with stage.connect(exactly_once=delivery == "ExactlyOnce") as connect:
        # The first two are to warm it up.
        for name in ["Debezium", "Debezium", *turns([*runs], rounds)]:
            with stage.source() as source:
                db = source.create_database()
                bulk(0).create(db)
                db.execute("CREATE SEQUENCE ids")
                with (
                    _vastcdc(stage, source.endpoint, db, delivery)
                    if name == "VastCDC"
                    else _debezium(stage, source.endpoint, db, connect)
                ) as prefix:
                    marks = quantiles(_ages(stage, db, prefix), n=100)
            runs[name].append((marks[49], marks[98]))
            print(f"  {name}: p50 {marks[49]:.1f} ms, p99 {marks[98]:.1f} ms", flush=True)
    return {
        name: (median(p50 for p50, _ in pairs[-rounds:]), median(p99 for _, p99 in pairs[-rounds:]))
        for name, pairs in runs.items()
    }

"""The time from a commit to a consumer, while a large table is copied and written to."""

import subprocess
import time
from contextlib import ExitStack
from statistics import median, quantiles

from bench.contenders import LONGEST_RUN, VastCdc
from bench.latency import INSERT_ORDER, following, pgbench
from bench.stage import Stage
from bench.workloads import bulk
from harness.database import Database
from harness.source import Endpoint

RATE = 200


def _run(
    stage: Stage, endpoint: Endpoint, db: Database, delivery: str, rows: int
) -> tuple[float, list[float]]:
    # A transaction is delivered whole, so the insert's age is also that of the update.
    script = (
        f"\\set id random(1, {rows})\n"
        f"BEGIN; UPDATE large SET amount = amount + 1 WHERE id = :id; {INSERT_ORDER} END;"
    ).replace("; ", ";\n")
    fields = {"kafka.format": "debezium", "kafka.delivery": delivery, "snapshot.mode": "Initial"}
    ours = VastCdc(stage, endpoint, db, fields)
    ours.run("run", "--exit-when-caught-up")
    worker = ours.pipeline.start()
    with ExitStack() as stack:
        stack.callback(worker.kill)
        ages = stack.enter_context(following(stage, db, ours.prefix))
        command = pgbench(stage, db, script, RATE, LONGEST_RUN)
        load = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        try:
            # The table joins a pipeline that is under load, so all of its copy is measured.
            db.execute("ALTER TABLE aside.large SET SCHEMA public")
            worker.wait_for("the copy", lambda: "publishing public.large" in worker.log)
            began = time.monotonic()
            worker.wait_for("its end", lambda: "reading public.large" in worker.log, LONGEST_RUN)
            seconds = time.monotonic() - began
            assert load.poll() is None, "a void run: the load has ended"
        finally:
            load.kill()
            load.wait()
    assert len(ages) > 0.95 * RATE * seconds, "a void run: too few commits"
    assert worker.connects == 1, worker.log
    assert stage.kafka.written(f"{ours.prefix}public.large") >= rows, "a void run: too few rows"
    stage.delete_topics(ours.prefix)
    db.drop_slots()
    db.execute("ALTER TABLE large SET SCHEMA aside", "TRUNCATE t0")
    db.execute(*(f'DROP PUBLICATION "{name}"' for name in db.publications()))
    return seconds, ages


def measure(stage: Stage, delivery: str, rows: int, rounds: int) -> tuple[float, ...]:
    """The medians of the copy's seconds, of p50 and of p99, and the greatest age of all runs."""
    runs = []
    with stage.source() as source:
        db = source.create_database()
        bulk(rows).create(db)
        bulk(rows).write(db)
        db.execute(
            "CREATE SCHEMA aside",
            "ALTER TABLE t0 RENAME TO large",
            "ALTER INDEX t0_pkey RENAME TO large_pkey",
            "ALTER TABLE large SET SCHEMA aside",
            "VACUUM ANALYZE aside.large",
            f'ALTER DATABASE "{db.name}" SET search_path = public, aside',
            "CREATE SEQUENCE ids",
            "CHECKPOINT",
        )
        bulk(0).create(db)
        for _ in range(rounds):
            seconds, ages = _run(stage, source.endpoint, db, delivery, rows)
            marks = quantiles(ages, n=100)
            runs.append((seconds, marks[49], marks[98], max(ages)))
            print("  {:.0f} s, p50 {:.0f}, p99 {:.0f}, longest {:.0f} ms".format(*runs[-1]))
    *typical, longest = zip(*runs, strict=True)
    return *map(median, typical), max(longest)

"""How soon a table is right again after DDL, and what watching idle tables costs the server."""

import time
from random import Random

from bench.contenders import LONGEST_RUN, VastCdc
from bench.stage import Stage
from bench.usage import processor_seconds
from harness.copies import fill, replay, table_rows

SMALL_TABLE = 1000
LONGEST_POLL_PERIOD = 10
# In turn, and each leaves the table with (id, v).
STATEMENTS = {
    "A rewrite with `USING`": "ALTER TABLE t ALTER v TYPE text USING v || 'x'",
    "A column added with a default": "ALTER TABLE t DROP v; ALTER TABLE t ADD v text DEFAULT '{}'",
    "A swap by rename": "ALTER TABLE t RENAME TO x; ALTER TABLE aside RENAME TO t;"
    " ALTER TABLE x RENAME TO aside",
}


def seconds_to_repair(stage: Stage, rounds: int) -> dict[str, list[float]]:
    """From before the statement until a consumer's replay of the topic equals the table."""
    times: dict[str, list[float]] = {name: [] for name in STATEMENTS}
    random = Random(0)
    with stage.source() as source:
        db = source.create_database()
        for table, rows in (("t", SMALL_TABLE), ("aside", SMALL_TABLE // 2)):
            db.create_table(table)
            fill(db, rows, table)
        fields = {"snapshot.mode": "Initial", "tables.include": ["public.t"]}
        pipeline = VastCdc(stage, source.endpoint, db, fields).pipeline
        worker = pipeline.start()
        pipeline.catch_up()

        def is_right() -> bool:
            records = sorted(stage.kafka.read(pipeline.topic()), key=lambda r: r.position)
            return replay(records) == table_rows(db)

        for number in range(rounds):
            for name, statement in STATEMENTS.items():
                # So that the statements meet all phases of the poll.
                time.sleep(random.uniform(0, LONGEST_POLL_PERIOD))
                began = time.monotonic()
                db.execute(statement.format(number))
                worker.wait_for("the repair", is_right)
                times[name].append(time.monotonic() - began)
        assert worker.log.count("TableRepaired") >= rounds * len(STATEMENTS) - 1, "a void run"
        worker.stop()
    return times


def cost_of_watching(stage: Stage, tables: int, seconds: int) -> tuple[float, float, int]:
    """The shares of a core that the worker's sessions and the worker use, and its peak memory."""
    with stage.source() as source:
        db = source.create_database()
        for number in range(tables):
            db.create_table(f"t{number}", "id int PRIMARY KEY, a text, b numeric(9,2), c timestamp")
        db.execute("ANALYZE")
        # The server's work does not depend on the topics, and thousands take minutes to set up.
        pipeline = VastCdc(stage, source.endpoint, db, {"kafka.topic": "watched"}).pipeline
        worker = pipeline.start()
        pipeline.catch_up(LONGEST_RUN)

        def sessions() -> set[int]:
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            return set(db.column(f"SELECT pid FROM pg_stat_activity WHERE {others}"))

        def used() -> tuple[float, float]:
            return sum(map(processor_seconds, pids)), processor_seconds(worker.pid)

        pids = sessions()
        assert len(pids) > 1, "a void run: the worker's sessions are not visible"
        before = used()
        time.sleep(seconds)
        server, ours = (late - early for late, early in zip(used(), before, strict=True))
        assert sessions() == pids, "a void run: the sessions have changed"
        peak = worker.peak_memory()
        worker.stop()
    return server / seconds, ours / seconds, peak

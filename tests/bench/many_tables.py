"""Whether costs grow faster than the number of tables."""

from bench.contenders import VastCdc
from bench.stage import Stage
from bench.workloads import Totals


def seconds_of_each_step(stage: Stage, tables: int) -> list[float]:
    """`check`, the first copy, and the first changes after a start. The tables share a topic."""
    with stage.source() as source:
        db = source.create_database()
        for table in range(tables):
            db.create_table(f"t{table}")
            db.execute(f"INSERT INTO t{table} VALUES (1, 'a')")
        db.execute("VACUUM ANALYZE")
        ours = VastCdc(stage, source.endpoint, db, {"snapshot.mode": "Initial"})
        ours.pipeline.configure({"kafka.topic": f"{ours.prefix}all"})
        costs = [ours.run("check"), ours.run("run", "--exit-when-caught-up")]
        for table in range(tables):
            db.execute(f"INSERT INTO t{table} VALUES (2, 'b')")
        costs.append(ours.run("run", "--exit-when-caught-up"))
        stage.require_all(ours.prefix, Totals(2 * tables, 3 * tables))
        stage.delete_topics(ours.prefix)
    print(f"  {tables} tables:", *costs, sep="\n    ", flush=True)
    return [cost.seconds for cost in costs]

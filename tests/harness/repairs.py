"""What a repair has sent, and tables with partitions in either dialect."""

from harness.database import Database
from harness.pipeline import KafkaPipeline
from harness.publications import needs_partitions


def sent_by_a_run(pipeline: KafkaPipeline, table: str = "t") -> list[str]:
    """Such as "DELETE 2", sorted. A second run must have nothing to add."""
    earlier = {record.position for record in pipeline.records(table)}
    for _ in range(2):
        pipeline.run_once()
    return sorted(
        f"{record.value['type']} {record.row['id']}" if record.value["data"] else "TRUNCATE"
        for record in pipeline.records(table)
        if record.position not in earlier
    )


def create_partitioned(db: Database) -> None:
    """t(id, v), with the row 1 in the partition low, and 11 and 12 in high."""
    needs_partitions(db)
    head = "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)"
    if db.is_opengauss:
        parts = "PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (20)"
        db.execute(f"{head} ({parts})")
    else:
        db.execute(head)
        for name, low in (("low", 0), ("high", 10)):
            db.execute(
                f"CREATE TABLE {name} PARTITION OF t FOR VALUES FROM ({low}) TO ({low + 10})",
                f"ALTER TABLE {name} REPLICA IDENTITY FULL",
            )
    db.execute("ALTER TABLE t REPLICA IDENTITY FULL")
    db.insert(1, 11, 12)


def drop_high(db: Database) -> None:
    db.execute("ALTER TABLE t DROP PARTITION high" if db.is_opengauss else "DROP TABLE high")

"""`snapshot.repair`, and a rule's own."""

from harness.copies import differences, verdicts
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.monitoring import ON_LOOPBACK, Port
from harness.pipeline import Pipeline
from harness.repairs import create_partitioned, drop_high, sent_by_a_run

pytestmark = ANY_DIALECT


def test_an_archive_keeps_the_rows_of_a_dropped_partition(db: Database, pipeline: Pipeline) -> None:
    create_partitioned(db)
    pipeline.configure({"tables.rules": [{"match": "public.t", "repair": ["Insert", "Update"]}]})
    pipeline.run_once()
    drop_high(db)
    db.execute("ALTER TABLE t ADD c int DEFAULT 7")
    assert sent_by_a_run(pipeline) == ["UPDATE 1"]
    assert "NotRepaired" not in pipeline.runs[-1].log + pipeline.runs[-2].log
    pipeline.configure({"request": {"id": "first", "action": "Resync"}})
    assert sent_by_a_run(pipeline) == []
    assert differences(pipeline) == (0, 0, 0)
    assert "2 rows are gone" in verdicts(pipeline)["t"]["notes"][0]


def test_without_repairs_a_table_is_reported_until_a_resync(db: Database, copied: Pipeline) -> None:
    copied.configure({"snapshot.repair": []})
    db.execute("ALTER TABLE t ADD c int DEFAULT 7")
    assert sent_by_a_run(copied) == []

    def assert_diverged(count: int) -> None:
        worker = copied.start(ON_LOOPBACK)
        port = Port(worker)
        copied.catch_up()
        worker.wait_for(
            f"{count} diverged tables",
            lambda: port.value("vastcdc_diverged_tables", 'reason="NotRepaired"') == count,
        )
        assert worker.log.count("NotRepaired: public.t") == count
        worker.stop()

    assert_diverged(1)
    copied.configure({"request": {"id": "first", "action": "Resync"}})
    assert sent_by_a_run(copied) == ["UPDATE 1", "UPDATE 2", "UPDATE 3"]
    assert_diverged(0)


def test_without_repairs_a_gap_is_still_closed(db: Database, copied: Pipeline) -> None:
    copied.configure({"snapshot.repair": []})
    db.drop_slots()
    db.execute("DELETE FROM t WHERE id = 2")
    assert sent_by_a_run(copied) == ["DELETE 2"]


def test_an_archive_without_a_key_is_not_doubled_by_a_later_repair(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table("t", "id int, v text")
    db.insert(1, 2)
    pipeline.configure({"snapshot.repair": ["Insert", "Update"]})
    pipeline.run_once()
    db.execute("ALTER TABLE t ADD c int DEFAULT 7")
    assert sent_by_a_run(pipeline) == []
    assert "needs a DELETE and an INSERT" in pipeline.runs[-2].log
    db.drop_slots()
    assert sent_by_a_run(pipeline) == []
    pipeline.configure({"snapshot.repair": None, "request": {"id": "a", "action": "Resync"}})
    assert sent_by_a_run(pipeline) == ["DELETE 1", "DELETE 2", "INSERT 1", "INSERT 2"]


def test_a_snapshot_request_does_not_cancel_a_repair(db: Database, copied: Pipeline) -> None:
    db.drop_slots()
    db.execute("DELETE FROM t WHERE id = 2")
    copied.configure({"request": {"id": "first", "action": "Snapshot"}})
    assert sent_by_a_run(copied) == ["DELETE 2", "INSERT 1", "INSERT 3"]


def test_a_table_whose_resync_fails_holds_up_no_other(db: Database, copied: Pipeline) -> None:
    db.create_table("t_large")
    db.execute("INSERT INTO t_large SELECT g, repeat('x', 100000) FROM generate_series(1, 400) g")
    copied.run_once()
    db.drop_slots()
    db.execute("DELETE FROM t WHERE id = 2")
    copied.configure({"worker.spillLimit": "1Mi"})
    copied.start().wait_for_log("the resync of public.t sent 1 changes")
    copied.runs[-1].wait_for_log("NotRepaired: public.t_large")
    assert "ComparisonTooLarge" in copied.runs[-1].log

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

"""Making the slot and the publication, and keeping the slot fit for its purpose."""

import signal
from collections.abc import Callable

import pytest

from harness.database import Database
from harness.fixes import check, fixes_of, reasons, setup_requests
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_postgres
from harness.source import PostgresSource
from harness.wait import wait_for
from harness.worker import Worker

pytestmark = ANY_DIALECT


@pytest.mark.parametrize(
    "step", ["CREATE PUBLICATION ours", "ALTER PUBLICATION ours ADD TABLE t"], ids=["make", "add"]
)
def test_a_rival_that_is_a_step_ahead(db: Database, pipeline: Pipeline, step: str) -> None:
    db.create_table()
    pipeline.configure({"source.publication.name": "ours"})
    if "ADD" in step:
        db.execute("CREATE PUBLICATION ours")
    with db.another_session() as rival:
        rival.execute("BEGIN", step)
        worker = pipeline.spawn()
        worker.wait_for("it to wait", lambda: db.rows("SELECT 1 FROM pg_locks WHERE NOT granted"))
        rival.execute("COMMIT")
    worker.wait_for_log("streaming from")


def test_two_first_starts_at_once(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    workers = [pipeline.spawn(), pipeline.spawn()]

    def settled() -> bool:
        assert all(worker.running for worker in workers)
        waiting = [worker for worker in workers if not worker.connects]
        return len(waiting) == 1 and "SlotBusy" in waiting[0].log

    wait_for("one to stream and one to wait", settled)
    db.insert(1)
    assert pipeline.ids() == [1]


def add_standby(pipeline: Pipeline) -> None:
    pipeline.configure({"source.standbys": [{"host": pipeline.spec["source"]["host"], "port": 1}]})


def test_standbys_that_are_added_later(db: Database, stopped: Pipeline) -> None:
    needs_postgres(db, 17)
    add_standby(stopped)
    stopped.configure({"source.slot.manage": False})
    assert reasons(check(stopped)) == {"slot": "SlotNotFailover"}
    stopped.configure({"source.slot.manage": True})
    stopped.run_once()
    assert db.value("SELECT failover FROM pg_replication_slots")
    assert stopped.ids() == [1]


def test_the_setup_scripts_slot_suits_standbys(db: Database, pipeline: Pipeline) -> None:
    needs_postgres(db, 12)
    db.create_table()
    add_standby(pipeline)
    pipeline.configure({"source.slot.manage": False})
    db.execute(*(fix["text"] for fix in fixes_of(setup_requests(pipeline), "sql")[-3:]))
    assert not reasons(check(pipeline))


@pytest.mark.only("postgres", reason="it changes the server's settings")
def test_a_slot_that_expires(
    db: Database,
    make_source: Callable[..., PostgresSource],
    make_pipeline: Callable[[Database], Pipeline],
) -> None:
    needs_postgres(db, 18)
    source = make_source("idle_replication_slot_timeout=1s")
    db = source.create_database()
    db.create_table()
    pipeline = make_pipeline(db)
    pipeline.connect_to(source.endpoint)
    assert reasons(check(pipeline), "warning")["idle_replication_slot_timeout"] == "SlotCanExpire"
    pipeline.run_once()

    def expired() -> bool:
        db.execute("CHECKPOINT")
        return bool(db.value("SELECT invalidation_reason FROM pg_replication_slots"))

    wait_for("the slot to expire", expired)
    pipeline.configure({"source.slot.onLoss": "Stop"})
    assert "idle_timeout" in pipeline.spawn().fails_with("SlotLost")


def test_the_runbook_frees_the_slot_of_a_client_that_hangs(
    db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    worker.send(signal.SIGSTOP)
    successor = pipeline.spawn()
    successor.wait_for_log("SlotBusy")
    successor.kill()
    sessions = db.column(
        "SELECT pid FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name LIKE '%vastcdc%'"
    )
    db.execute(*(f"SELECT pg_terminate_backend({pid})" for pid in sessions))
    wait_for("the slot to be free", lambda: not db.slot().active, timeout=20)  # Before any timeout.

"""vastcdc_lag_bytes follows the backlog, however seldom the checkpoint is stored."""

from harness.database import Database
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.monitoring import ON_LOOPBACK, Port
from harness.pipeline import Pipeline

pytestmark = ANY_DIALECT

MEGABYTES = "SELECT g, repeat('x', 1000) FROM generate_series(1, 3000) g"


@BOTH_DELIVERIES
def test_the_lag_rises_and_falls_with_the_backlog(
    db: Database, pipeline: Pipeline, kafka_relay: KafkaRelay
) -> None:
    db.create_table()
    db.execute("CREATE SCHEMA other", "CREATE TABLE other.t (id int, v text)")
    pipeline.configure({"checkpoint.interval": "60m"})
    worker = pipeline.start(ON_LOOPBACK)
    port = Port(worker)

    def lag() -> float:
        return port.value("vastcdc_lag_bytes") or 0

    def retained() -> float:
        return port.value("vastcdc_retained_wal_bytes") or 0

    with kafka_relay.stalled():
        # Without a row that waits, the worker passes the WAL of a transaction that is still open.
        db.insert(0)
        db.execute(f"INSERT INTO t {MEGABYTES}")
        worker.wait_for("the backlog to show", lambda: lag() > 3e6)
    worker.wait_for("the backlog to go", lambda: lag() < 1e6)

    before = retained()
    db.execute(f"INSERT INTO other.t {MEGABYTES}")
    worker.wait_for("the next measurement", lambda: retained() > before + 3e6)
    worker.wait_for("the WAL of others to be passed", lambda: lag() < 1e6)

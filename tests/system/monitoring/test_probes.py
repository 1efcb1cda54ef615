"""Liveness fails only for what a restart can fix, and readiness whenever nothing is streamed."""

import os
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.copies import fill
from harness.database import Database
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT
from harness.monitoring import ON_LOOPBACK, Port, fetch
from harness.pipeline import Pipeline
from harness.relay import Relay
from harness.wait import holds_for

pytestmark = ANY_DIALECT

IMPATIENT = (ON_LOOPBACK, "--stuck-after=3")


def stays_alive(port: Port) -> None:
    holds_for(4.5, "the worker counts as alive", lambda: port.passes("/healthz"))


def test_a_blocked_pipeline_thread_is_stuck(
    db: Database, stopped: Pipeline, tmp_path: Path
) -> None:
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        stopped.launcher = ["sh", "-c", 'exec "$@" >"$0"', str(pipe)]
        worker = stopped.start("--stdout", *IMPATIENT)
        port = Port(worker)
        stays_alive(port)
        db.execute("INSERT INTO t VALUES (2, repeat('x', 500000))")
        worker.wait_for("liveness to fail", lambda: not port.passes("/healthz"))
        assert "no turn" in port.get("/healthz")[1]
        assert not port.passes("/readyz")

        def recovered() -> bool:
            reader.read()
            return port.passes("/healthz")

        worker.wait_for("liveness to pass", recovered)


def test_a_silent_database_is_not_a_stuck_worker(stopped: Pipeline, relay: Relay) -> None:
    with relay.stalled():
        worker = stopped.spawn(*IMPATIENT)
        port = Port(worker)
        stays_alive(port)
        assert not port.passes("/readyz")
    worker.wait_for("readiness", lambda: port.passes("/readyz"))


def test_a_silent_broker_makes_it_unready_and_no_more(
    db: Database, stopped: Pipeline, kafka_relay: KafkaRelay
) -> None:
    worker = stopped.start(*IMPATIENT)
    port = Port(worker)
    stopped.catch_up()
    with kafka_relay.stalled():
        db.insert(2)
        stays_alive(port)
        worker.wait_for("a retry", lambda: port.get("/readyz")[1].startswith("Retrying: Kafka"))
        assert port.passes("/healthz")
        # In bytes, since a commit without rows can be stuck before the row has been read.
        assert port.value("vastcdc_lag_bytes") not in (None, 0)
    worker.wait_for("readiness", lambda: port.passes("/readyz"))


def test_a_database_that_refuses_connections_is_counted(stopped: Pipeline) -> None:
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        stopped.configure({"source.host": "127.0.0.1", "source.port": closed.getsockname()[1]})
        worker = stopped.spawn(*IMPATIENT)
        port = Port(worker)
        stays_alive(port)
        assert port.get("/readyz") == (503, "Retrying: DatabaseUnreachable\n")
        assert (port.value("vastcdc_failures_total", 'reason="DatabaseUnreachable"') or 0) > 1
        assert port.value("vastcdc_reconnects_total")
        assert port.value("vastcdc_lag_seconds") is None


def test_a_long_copy_is_alive_and_ready(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    fill(db, 5000)
    pipeline.configure({"snapshot.mode": None, "snapshot.maxRowsPerSecond": 10})
    port = Port(pipeline.start(*IMPATIENT))
    stays_alive(port)
    assert port.passes("/readyz")
    assert port.value("vastcdc_copy_tables_left") == 1


def test_a_paused_worker_is_alive_and_unready(pipeline: Pipeline) -> None:
    pipeline.configure({"paused": True})
    worker = pipeline.spawn(*IMPATIENT)
    port = Port(worker)
    stays_alive(port)
    assert port.get("/readyz") == (503, "Stopped\n")
    assert port.get("/")[0] == 404
    assert fetch(port.address, "/metrics", "POST")[0] == 405
    second = pipeline.spawn(f"--metrics-address={port.address}")
    assert "in use" in second.fails_with("MetricsAddressUnusable")
    worker.stop()


def test_idle_connections_hold_up_no_probe(pipeline: Pipeline) -> None:
    """The probe is answered while the first of them is still open, so it waited for none."""
    pipeline.configure({"paused": True})
    port = Port(pipeline.spawn(ON_LOOPBACK))
    host, _, number = port.address.partition(":")
    with ExitStack() as stack:
        idle = [
            stack.enter_context(socket.create_connection((host, int(number)))) for _ in range(200)
        ]
        for connection in idle[::2]:
            connection.sendall(b"GET /hea")
        assert port.passes("/healthz")
        idle[0].sendall(b"lthz HTTP/1.0\r\n\r\n")
        assert b" 200 " in idle[0].recv(100)


def test_connections_leave_descriptors_for_the_stream(db: Database, stopped: Pipeline) -> None:
    stopped.launcher = ["prlimit", "--nofile=256"]
    worker = stopped.start(ON_LOOPBACK)
    host, _, number = Port(worker).address.partition(":")
    with ExitStack() as stack:
        for _ in range(400):
            stack.enter_context(socket.create_connection((host, int(number))))
        db.insert(2)
        assert stopped.ids() == [1, 2]
    assert "Too many open files" not in worker.log


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:65536", "127.0.0.1:0s", "localhost:0"])
def test_a_wrong_address_is_refused(pipeline: Pipeline, address: str) -> None:
    worker = pipeline.spawn(f"--metrics-address={address}")
    assert "is not IP:PORT" in worker.fails_with("MetricsAddressUnusable")

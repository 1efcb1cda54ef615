"""The guarantees hold under faults."""

import subprocess
from collections.abc import Callable

import pytest

from chaos.campaign import inject, judge
from chaos.rig import Restarter, RigOpener, with_a_small_spill_disk
from chaos.settings import RESTART, TIMEOUT
from harness.database import Database
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.pipeline import Pipeline
from harness.source import PostgresSource, Source


def restarter(source: Source) -> Restarter | None:
    def restart(crash: bool) -> None:
        if isinstance(source, PostgresSource):
            with source.server.stopped(crashed=crash):
                return
        subprocess.run(f"{RESTART} {'immediate' if crash else 'fast'}", shell=True, check=True)

    return restart if RESTART or isinstance(source, PostgresSource) else None


@ANY_DIALECT
@BOTH_DELIVERIES
@pytest.mark.timeout(TIMEOUT)
def test_the_topics_hold_what_was_committed(
    seed: int,
    source: Source,
    db: Database,
    pipeline: Pipeline,
    open_rig: RigOpener,
    record_property: Callable[[str, object], None],
) -> None:
    # Short timeouts, so that a silent connection is given up soon.
    source.set_stream_timeout(db, 10)
    pipeline.configure({"kafka.properties": {"socket.timeout.ms": 3000}})
    standbys = [
        {"host": s.host, "port": s.port, "replicationPort": s.replication_port or s.port}
        for s in source.standbys
    ]
    pipeline.configure({"source.standbys": standbys or None})
    pipeline.launcher = with_a_small_spill_disk()
    pipeline.run_once()
    with open_rig(restarter(source)) as rig:
        struck = inject(rig, seed)
    rig.settle()
    rig.worker.stop()
    judge(rig, struck, record_property)

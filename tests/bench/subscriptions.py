"""What it costs to spread the same rows over many subscriptions."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from bench.contenders import VastCdc
from bench.races import turns
from bench.stage import Stage
from bench.workloads import Workload
from harness.database import Database
from harness.subscriptions import of_tenants
from harness.wait import wait_for

TENANTS = 200


@dataclass(frozen=True)
class Usage:
    seconds: float
    worker_seconds: float
    server_seconds: float
    peak_bytes: float


def with_tenants(workload: Workload) -> Workload:
    def create(db: Database) -> None:
        workload.create(db)
        db.execute(f"ALTER TABLE t0 ADD tenant int DEFAULT floor(random() * {TENANTS})")

    return replace(workload, create=create)


def fields_for(count: int) -> dict[str, object]:
    """One takes all rows, without a filter. Several take equal shares."""
    if count == 1:
        return {}
    rules = [
        {"match": "*.t0", "where": of_tenants(*range(n, TENANTS, count))} for n in range(count)
    ]
    return {
        "defaultSubscription": False,
        "subscriptions": [{"name": f"p{n}", "tables": {"rules": [r]}} for n, r in enumerate(rules)],
    }


def ended_sessions_seconds(db: Database) -> float:
    """The processor time of all sessions that a local PostgreSQL has had, once ours have ended."""
    ours = "SELECT 1 FROM pg_stat_activity WHERE application_name LIKE 'vastcdc%'"
    wait_for("the worker's sessions to end", lambda: not db.rows(ours))

    def stat(pid: object) -> list[str]:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()

    postmaster = stat(stat(db.value("SELECT pg_backend_pid()"))[1])
    return (int(postmaster[13]) + int(postmaster[14])) / os.sysconf("SC_CLK_TCK")


def measure(
    stage: Stage, workload: Workload, counts: list[int], rounds: int, *, copy: bool
) -> dict[int, Usage]:
    """The medians, by the number of subscriptions."""
    mode = {"snapshot.mode": "Initial"} if copy else {}
    runs: dict[int, list[tuple[float, ...]]] = {count: [] for count in counts}
    with stage.source() as source:
        db = source.create_database()
        workload.create(db)
        ready = []
        for count in map(int, turns([str(count) for count in counts], rounds)):
            ready.append((count, VastCdc(stage, source.endpoint, db, fields_for(count) | mode)))
        workload.write(db)
        db.execute("VACUUM ANALYZE", "CHECKPOINT")
        for count, contender in ready:
            before = ended_sessions_seconds(db)
            cost = contender.drain(workload)
            server = ended_sessions_seconds(db) - before
            runs[count].append((cost.seconds, cost.processor_seconds, server, cost.peak_bytes))
            print(f"  {count}: {Usage(*runs[count][-1])}", flush=True)
    return {count: Usage(*map(median, zip(*each, strict=True))) for count, each in runs.items()}

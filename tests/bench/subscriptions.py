"""What it costs to spread the same rows over many subscriptions."""

from dataclasses import replace

from bench.workloads import Workload
from harness.database import Database
from harness.subscriptions import of_tenants

TENANTS = 200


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

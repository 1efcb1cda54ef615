"""Drains and copies, in which contenders take turns on the same rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import astuple
from statistics import median

from bench.contenders import Contender, Debezium, VastCdc
from bench.stage import Stage
from bench.usage import Cost
from bench.workloads import Workload
from harness.connect import Connect
from harness.database import Database
from harness.source import Endpoint

Entrant = Callable[[Endpoint, Database], Contender]


def vastcdc(stage: Stage, fields: Mapping[str, object]) -> Entrant:
    return lambda endpoint, db: VastCdc(stage, endpoint, db, fields)


def debezium(stage: Stage, connect: Connect, settings: Mapping[str, object]) -> Entrant:
    return lambda endpoint, db: Debezium(stage, endpoint, db, connect, settings)


def turns(names: list[str], rounds: int) -> Iterator[str]:
    """Every other round runs backwards, so that no one is always first."""
    for number in range(rounds):
        yield from reversed(names) if number % 2 else names


def medians(runs: Iterable[tuple[str, Cost]], records: int) -> dict[str, Cost]:
    """Of each name. It reports each run as it ends."""
    costs: dict[str, list[Cost]] = {}
    for name, cost in runs:
        costs.setdefault(name, []).append(cost)
        print(
            f"  {name}: {records} records in {cost.seconds:.2f} s,"
            f" {cost.processor_seconds:.2f} s of processor, {cost.peak_bytes / 2**20:.0f} MiB;"
            f" the server {cost.server_seconds:.2f} s, the broker {cost.broker_seconds:.2f} s",
            flush=True,
        )
    return {
        name: Cost(*map(median, zip(*map(astuple, each), strict=True)))
        for name, each in costs.items()
    }


def race(
    stage: Stage, workload: Workload, entrants: Mapping[str, Entrant], rounds: int
) -> dict[str, Cost]:
    """The medians of each entrant."""
    with stage.source() as source:
        db = source.create_database()
        workload.create(db)
        ready = [(name, entrants[name](source.endpoint, db)) for name in turns([*entrants], rounds)]
        workload.write(db)
        # Otherwise the first to read the table would pay for its hint bits and dirty pages.
        db.execute("VACUUM ANALYZE", "CHECKPOINT")
        return medians(((name, each.drain(workload)) for name, each in ready), workload.records)

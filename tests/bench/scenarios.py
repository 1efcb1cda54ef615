"""Each benchmark, from its workload to its table."""

import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import median

from bench import (
    latency,
    latency_in_copy,
    many_tables,
    mysql_races,
    mysql_workloads,
    repair,
    subscriptions,
    workloads,
)
from bench.contenders import DEBEZIUM_FOR_RATE, OURS_LIKE_DEBEZIUM, VastCdc
from bench.limits import IntoMock, ServerAlone
from bench.races import Entrant, debezium, race, vastcdc
from bench.stage import Stage
from bench.usage import Cost, processor_seconds
from bench.workloads import Workload

SCALE = float(os.environ.get("BENCH_SCALE", "1"))
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
ONLY = os.environ.get("BENCH_ONLY", "")
COST_HEADINGS = ["Rows a second", "The program, a row", "The server", "The broker", "Peak memory"]
IDLE_SECONDS = 60
# Longer than the worker trusts its copy of the catalog, so that a full read is in it.
WATCH_SECONDS = 330


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    rates: dict[str, float] = field(default_factory=dict)  # For the chart.


def scaled(count: int) -> int:
    return max(10, int(count * SCALE))


def cost_cells(cost: Cost, rows: int) -> list[str]:
    times = (cost.processor_seconds, cost.server_seconds, cost.broker_seconds)
    return [
        f"{rows / cost.seconds:,.0f}",
        *(f"{seconds / rows * 1e6:.2f} µs" if seconds else "" for seconds in times),
        f"{cost.peak_bytes / 2**20:,.0f} MiB" if cost.peak_bytes else "",
    ]


def table_of_rates(title: str, costs: Mapping[str, Cost], records: int) -> Table:
    rows = [[name, *cost_cells(cost, records)] for name, cost in costs.items()]
    rates = {name: records / cost.seconds for name, cost in costs.items()}
    return Table(title.format(f"{records:,}"), ["", *COST_HEADINGS], rows, rates)


def against_debezium(
    stage: Stage, title: str, make: Callable[[int], Workload], size: int, *, copy: bool = False
) -> Table:
    ours = {"snapshot.mode": "Initial"} if copy else {}
    theirs = DEBEZIUM_FOR_RATE | ({"snapshot.mode": "initial"} if copy else {})
    workload = make(scaled(size))
    with stage.connect() as connect:
        entrants: dict[str, Entrant] = {
            "VastCDC, debezium format": vastcdc(stage, ours | OURS_LIKE_DEBEZIUM),
            "Debezium": debezium(stage, connect, theirs),
        }
        if not copy:
            entrants["VastCDC, canal format"] = vastcdc(stage, {})
        entrants["VastCDC, debezium format, mock broker"] = lambda endpoint, db: IntoMock(
            stage, endpoint, db, ours | OURS_LIKE_DEBEZIUM
        )
        entrants["The server alone"] = lambda _, db: ServerAlone(stage, db, copy=copy)
        entrants = {name: entrant for name, entrant in entrants.items() if re.search(ONLY, name)}
        print("  warming up", flush=True)
        race(stage, make(scaled(min(size, 2_000_000) // 2)), dict([*entrants.items()][:2]), 1)
        costs = race(stage, workload, entrants, ROUNDS)
    return table_of_rates(title, costs, workload.records)


def bulk(stage: Stage) -> Table:
    return against_debezium(stage, "Drain {} rows, 1,000 a transaction", workloads.bulk, 2_000_000)


def mixed(stage: Stage) -> Table:
    return against_debezium(stage, "Drain {} one-row transactions", workloads.mixed, 500_000)


def copy(stage: Stage) -> Table:
    return against_debezium(stage, "Copy {} rows", workloads.bulk, 10_000_000, copy=True)


def mysql(stage: Stage) -> list[Table]:
    cases = [
        ("MySQL: drain {} rows, 1,000 a transaction", mysql_workloads.bulk(scaled(2_000_000))),
        ("MySQL: drain {} one-row transactions", mysql_workloads.mixed(scaled(500_000))),
    ]
    with mysql_races.Track.set_up(stage) as track:
        return [
            table_of_rates(title, track.race(workload, ONLY, ROUNDS), workload.records)
            for title, workload in cases
        ]


def avro(stage: Stage) -> list[Table]:
    cases = [
        ("Avro and JSON: drain {} rows, 1,000 a transaction", workloads.bulk(scaled(2_000_000))),
        ("Avro and JSON: drain {} one-row transactions", workloads.mixed(scaled(500_000))),
    ]
    with stage.registry() as registry:
        json = {"kafka.format": "debezium"}
        entrants = {
            "Avro": vastcdc(stage, registry.fields()),
            "JSON": vastcdc(stage, json),
            "JSON with schemas": vastcdc(stage, json | {"kafka.debezium.schemas": True}),
        }
        entrants = {name: entrant for name, entrant in entrants.items() if re.search(ONLY, name)}
        print("  warming up", flush=True)
        race(stage, workloads.bulk(scaled(500_000)), entrants, 1)
        return [
            table_of_rates(title, race(stage, workload, entrants, ROUNDS), workload.records)
            for title, workload in cases
        ]


def fan_out(stage: Stage) -> list[Table]:
    cases = [
        ("Drain {} rows, 1,000 a transaction", workloads.bulk(scaled(2_000_000)), "Never"),
        ("Drain {} one-row transactions", workloads.mixed(scaled(500_000)), "Never"),
        ("Copy {} rows", workloads.bulk(scaled(2_000_000)), "Initial"),
    ]
    tables = []
    for title, plain, mode in (case for case in cases if re.search(ONLY, case[0])):
        entrants = {
            count: vastcdc(stage, subscriptions.fields_for(int(count)) | {"snapshot.mode": mode})
            for count in os.environ.get("BENCH_SUBSCRIPTIONS", "1 20 200").split()
        }
        costs = race(stage, subscriptions.with_tenants(plain), entrants, ROUNDS)
        rows = [[count, *cost_cells(cost, plain.records)] for count, cost in costs.items()]
        tables.append(
            Table(title.format(f"{plain.records:,}"), ["Subscriptions", *COST_HEADINGS], rows)
        )
    return tables


def table_counts(stage: Stage) -> Table:
    rows = []
    for count in (scaled(500), scaled(5000)):
        runs = [many_tables.seconds_of_each_step(stage, count) for _ in range(ROUNDS)]
        rows.append([f"{count:,}", *(f"{median(step):.1f} s" for step in zip(*runs, strict=True))])
    headings = ["Tables", "`check`", "The first copy", "The first changes"]
    return Table("Tables of one row", headings, rows)


def debezium_settings(stage: Stage) -> Table:
    """Shows whether the settings of the other races do Debezium justice."""
    choices: dict[str, Mapping[str, object]] = {
        "Its defaults": {},
        "Batches of 8,192, as in the races": DEBEZIUM_FOR_RATE,
        "Batches of 32,768": DEBEZIUM_FOR_RATE
        | {"max.batch.size": 32768, "max.queue.size": 131072},
    }
    workload = workloads.bulk(scaled(300_000))
    with stage.connect() as connect:
        entrants = {name: debezium(stage, connect, choice) for name, choice in choices.items()}
        race(stage, workload, {"warming up": debezium(stage, connect, DEBEZIUM_FOR_RATE)}, 2)
        costs = race(stage, workload, entrants, ROUNDS)
    rows = [[name, *cost_cells(cost, workload.records)] for name, cost in costs.items()]
    return Table(f"Debezium's settings, with {workload.records:,} rows", ["", *COST_HEADINGS], rows)


def verify(stage: Stage) -> Table:
    rows = []
    for size in (scaled(300_000), scaled(3_000_000)):
        workload = workloads.bulk(size)
        with stage.source() as source:
            db = source.create_database()
            workload.create(db)
            workload.write(db)
            ours = VastCdc(stage, source.endpoint, db, {"snapshot.mode": "Initial"})
            ours.run("run", "--exit-when-caught-up")
            cost = ours.run("verify")
            stage.delete_topics(ours.prefix)
        rows.append([f"{size:,} rows", f"{cost.seconds:.1f} s", *cost_cells(cost, size)])
    return Table("`vastcdc verify`", ["", "Time", *COST_HEADINGS], rows)


def commit_to_consumer(stage: Stage) -> Table:
    rows = [
        [f"{name}, {delivery}", f"{p50:.1f} ms", f"{p99:.1f} ms"]
        for delivery in ("AtLeastOnce", "ExactlyOnce")
        for name, (p50, p99) in latency.measure(stage, delivery, ROUNDS).items()
    ]
    title = f"From commit to consumer, at {latency.RATE:,} transactions a second"
    return Table(title, ["", "Median", "p99"], rows)


def copy_latency(stage: Stage) -> Table:
    size = scaled(10_000_000)
    rows = [
        [delivery, f"{seconds:.0f} s", *(f"{age:.0f} ms" for age in ages)]
        for delivery in ("ExactlyOnce", "AtLeastOnce")
        if re.search(ONLY, delivery)
        for seconds, *ages in [latency_in_copy.measure(stage, delivery, size, ROUNDS)]
    ]
    title = f"From commit to consumer, during a copy of {size:,} rows"
    return Table(title, ["", "The copy", "Median", "p99", "Longest"], rows)


def shapes(stage: Stage) -> Table:
    cases: list[tuple[str, Callable[[int], Workload], int]] = [
        ("{:,} rows of 100 kB", workloads.large_rows, 20_000),
        ("{:,} rows of 300 columns", workloads.wide_rows, 200_000),
        ("{:,} tables of 1,000 rows", workloads.many_tables, 1000),
        ("One transaction of {:,} rows", workloads.one_transaction, 10_000_000),
    ]
    rows = []
    for label, make, full in cases:
        for size in (scaled(full) // 10, scaled(full)) if re.search(ONLY, label) else ():
            workload = make(size)
            entrant = {label.format(size): vastcdc(stage, {})}
            (cost,) = race(stage, workload, entrant, ROUNDS).values()
            cells = cost_cells(cost, workload.records)
            rows.append([label.format(size), f"{cost.seconds:.1f} s", *cells])
    return Table("Other shapes, at a tenth and in full", ["", "Time", *COST_HEADINGS], rows)


def variants(
    stage: Stage, title: str, rows: int, fields: Mapping[str, Mapping[str, object]]
) -> Table:
    workload = workloads.bulk(scaled(rows))
    costs = race(stage, workload, {name: vastcdc(stage, f) for name, f in fields.items()}, ROUNDS)
    cells = [
        [name, *cost_cells(cost, workload.records), f"{cost.stored_bytes / workload.records:.0f}"]
        for name, cost in costs.items()
    ]
    headings = ["", *COST_HEADINGS, "Bytes a row in Kafka"]
    return Table(title.format(f"{workload.records:,}"), headings, cells)


def compression(stage: Stage) -> Table:
    fields: dict[str, Mapping[str, object]] = {
        codec: {"kafka.compression": codec} for codec in ("none", "lz4", "zstd", "gzip")
    }
    fields["gzip, batches of 100"] = {
        "kafka.compression": "gzip",
        "kafka.properties": {"batch.num.messages": 100},
    }
    return variants(stage, "Compression of {} rows in the canal format", 500_000, fields)


def plugins(stage: Stage) -> Table:
    with stage.source() as source:
        opengauss = source.admin.is_opengauss
    other = "mppdb_decoding" if opengauss else "wal2json"
    fields: dict[str, Mapping[str, object]] = {"pgoutput": {}, other: {"source.plugin": other}}
    server = "openGauss" if opengauss else "PostgreSQL"
    return variants(stage, f"Plugins of {server}, with {{}} rows", 300_000, fields)


def idle(stage: Stage) -> Table:
    with stage.source() as source:
        db = source.create_database()
        workloads.many_tables(10).create(db)
        worker = VastCdc(stage, source.endpoint, db, {}).pipeline.start()
        before = processor_seconds(worker.pid)
        time.sleep(IDLE_SECONDS)
        share = (processor_seconds(worker.pid) - before) / IDLE_SECONDS
        cells = [f"{share:.2%}", f"{worker.peak_memory() / 2**20:.0f} MiB"]
        worker.stop()
    return Table("Idle, with 10 tables", ["Share of a core", "Peak memory"], [cells])


def repair_time(stage: Stage) -> Table:
    rows = [
        [name, f"{median(times):.1f} s", f"{max(times):.1f} s"]
        for name, times in repair.seconds_to_repair(stage, ROUNDS).items()
    ]
    title = f"From DDL until the topic of {repair.SMALL_TABLE:,} rows is right"
    return Table(title, ["", "Median", "Longest"], rows)


def watch(stage: Stage) -> Table:
    tables = scaled(5000)
    server, worker, peak = repair.cost_of_watching(stage, tables, WATCH_SECONDS)
    headings = ["The server's share of a core", "The worker's", "Peak memory"]
    cells = [f"{server:.2%}", f"{worker:.2%}", f"{peak / 2**20:.0f} MiB"]
    return Table(f"Idle, with {tables:,} tables", headings, [cells])


SCENARIOS: dict[str, Callable[[Stage], Table | list[Table]]] = {
    "bulk": bulk,
    "mixed": mixed,
    "copy": copy,
    "mysql": mysql,
    "subscriptions": fan_out,
    "latency": commit_to_consumer,
    "copy-latency": copy_latency,
    "compression": compression,
    "plugins": plugins,
    "avro": avro,
    "idle": idle,
    "repair": repair_time,
    "watch": watch,
    "shapes": shapes,
    "tables": table_counts,
    "verify": verify,
    "debezium": debezium_settings,
}

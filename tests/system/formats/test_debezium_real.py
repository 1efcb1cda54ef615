"""The real Debezium reads the same database, and its records are the judge of ours."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from harness import debezium_workload as workload
from harness.connect import Connect, debezium_config
from harness.database import Database
from harness.debezium_judge import MODES, PARTITIONS, compare, payload, properties_of
from harness.kafka import Kafka, Record
from harness.pipeline import Pipeline
from harness.source import Source
from harness.wait import wait_for

LAST_ID = 99


def tables_of(mode: str) -> list[str]:
    """Without those whose values Debezium drops in this mode, and we send or refuse."""
    options = MODES[mode]
    fits = {
        # Debezium stops at a delete from a table with a NOT NULL timestamp.
        "required": mode != "nanos",
        "defaults": mode != "nanos",
        "far": mode != "nanos",
        "non_finite": options["decimalHandlingMode"] != "precise",
        "lone_arrays": not options["includeUnknownDatatypes"],
        "large_bytes": "binaryHandlingMode" not in options,
        "large_dates": mode in ("usual", "schemas"),
    }
    return [table for table in workload.TABLES if fits.get(table, True)]


@dataclass
class Rivals:
    """A connector and a pipeline with the same options."""

    mode: str
    prefix: str
    pipeline: Pipeline

    def start(self, connect: Connect, source: Source) -> None:
        options = MODES[self.mode]
        database = self.pipeline.database.name
        left_out = [f"public.{t}" for t in workload.TABLES if t not in tables_of(self.mode)]
        left_out += [] if self.mode == "usual" else ["public.differing"]
        config = debezium_config(self.prefix, source.endpoint, database, partitions=PARTITIONS)
        config |= properties_of(options) | {
            "table.exclude.list": ",".join(left_out),
            # So that both see the same commits.
            "publication.autocreate.mode": "filtered",
        }
        connect.add(self.prefix, config)
        self.pipeline.configure(
            {
                "tables.include": ["*.*"],
                "tables.exclude": left_out,
                "tables.replicaIdentity": "KeyOnly",
                "snapshot.mode": "Initial",
                "snapshot.repair": [],  # Debezium has no deletes for a TRUNCATE that it skips.
                "kafka.topic": "{pipeline}.{table}",
                "kafka.partitions": PARTITIONS,
                "kafka.format": "debezium",
                "kafka.debezium": options | {"topicPrefix": self.prefix},
            }
        )
        self.pipeline.start()

    def theirs(self, table: str, schema: str = "public") -> list[Record]:
        return self.pipeline.kafka.read(f"{self.prefix}.{schema}.{table}")

    def ours(self, table: str) -> list[Record]:
        return self.pipeline.kafka.read(f"{self.pipeline.name}.{table}")

    def wait_until_done(self, connect: Connect) -> None:
        def has_last_row() -> bool:
            connect.check(self.prefix)
            keys = [payload(record.key) for record in self.theirs("single")]
            return {"id": LAST_ID} in keys

        wait_for(f"Debezium to finish in the mode {self.mode}", has_last_row)
        self.pipeline.catch_up()


def comparable(record: Record) -> dict[str, Any]:
    """Without clocks and versions, and with numbers as they are written."""
    value = json.loads(record.raw_value or "null", parse_float=lambda text: f"number {text}")
    if (event := payload(value)) and "source" in event:
        source = event["source"]
        source["version"] = event["ts_ms"] = event["ts_us"] = event["ts_ns"] = "..."
        # The converter writes the default unless it is told to keep nulls.
        mark = source["snapshot"] or "false"
        # The tables are copied in another order, and at another moment.
        source["snapshot"] = mark.removesuffix("_in_data_collection")
        if event["op"] == "r":
            source |= dict.fromkeys(["ts_ms", "ts_us", "ts_ns", "txId", "lsn", "sequence"], "...")
        # It follows a TRUNCATE, whose commit Debezium forgets if it does not send it.
        if event["after"] == {"id": LAST_ID}:
            source["sequence"] = "..."
    elif event and event["data_collections"]:
        event["data_collections"].sort(key=repr)  # Debezium's order is that of a hash table.
    headers = {name: text for name, text in record.headers.items() if name.endswith("key")}
    return {"key": record.raw_key, "headers": headers, "value": value}


def compare_transactions(rivals: Rivals) -> list[str]:
    """Both write to the one topic."""
    records = rivals.pipeline.kafka.read(f"{rivals.prefix}.transaction")
    theirs = [record for record in records if "vastcdc-position" not in record.headers]
    ours = [record for record in records if "vastcdc-position" in record.headers]
    return compare(theirs, ours, f"{rivals.mode} transaction", comparable)


def compare_all(rivals: Rivals) -> list[str]:
    found = []
    for table in tables_of(rivals.mode):
        found += compare(
            rivals.theirs(table), rivals.ours(table), f"{rivals.mode} {table}", comparable
        )
    named = rivals.theirs("Order_Items", "___Dept")
    found += compare(named, rivals.ours("Order_Items"), f"{rivals.mode} names", comparable)
    if "transactionMetadata" in MODES[rivals.mode]:
        found += compare_transactions(rivals)
    return found


@pytest.mark.slow
@pytest.mark.only("postgres", reason="Debezium cannot read openGauss's stream")
def test_our_records_are_those_of_debezium(
    source: Source,
    db: Database,
    kafka: Kafka,
    make_pipeline: Callable[[Database], Pipeline],
    tmp_path: Path,
) -> None:
    if db.is_postgres_before(15):
        pytest.skip("the server sends empty transactions, which only Debezium passes on")
    workload.create_tables(db)
    everyone = [Rivals(mode, f"d{secrets.token_hex(5)}", make_pipeline(db)) for mode in MODES]
    with Connect.running(tmp_path / "connect", kafka.address) as connect:
        for rivals in everyone:
            rivals.start(connect, source)
        for rivals in everyone:
            connect.wait_until_streaming(rivals.prefix)
            rivals.pipeline.catch_up()
        workload.change_tables(db)
        db.insert(LAST_ID, table="single")
        for rivals in everyone:
            rivals.wait_until_done(connect)

    found = [difference for rivals in everyone for difference in compare_all(rivals)]
    assert not found, "\n".join(found)

    usual = everyone[0]
    for side, (record,) in enumerate([usual.theirs("differing"), usual.ours("differing")], 1):
        expected = [each[side] for each in workload.DIFFERING.values()]
        assert list(record.value["after"].values())[1:] == expected

"""Debezium's MySQL connector reads the same binlog, and its records are the judge of ours."""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from harness import mysql_workload as workload
from harness.connect import Connect, debezium_mysql_config
from harness.debezium_judge import MODES, PARTITIONS, compare, payload, properties_of, unequal
from harness.kafka import Kafka, Record
from harness.mysql import IS_MARIADB, VERSION, WITH_GTIDS, MysqlDatabase, MysqlPipeline
from harness.servers import MysqlServer
from harness.wait import wait_for

LAST_ID = 99
FILLED = {"types": workload.TYPES, "zeros": workload.ZERO_DATES, "long_times": workload.LONG_TIMES}
TABLES = [*FILLED, "defaults", "later_defaults", "single", "pair", "by_unique", "keyless"]
# A schema change names only a primary key, and Debezium's names the unique index.
DESCRIBED = [table for table in TABLES if table != "by_unique"]
# For each type: a literal, Debezium's value, and ours. The manual gives the reasons.
DIFFERING: dict[str, tuple[str, object, object]] = {
    "bigint unsigned": ("18446744073709551615", -1, 2**64 - 1),
    "date": ("'0001-01-01'", 11323, -719162),
    "enum('a,b')": ("'a,b'", "a\\,b", "a,b"),
    "json": ("'[1e20]'", "[100000000000000000000]", "[1e20]"),
}


def create_tables(db: MysqlDatabase) -> None:
    for table, columns in FILLED.items():
        workload.create(db, table, list(columns))
    workload.create(db, "defaults", workload.DEFAULTS)
    workload.create(db, "differing", list(DIFFERING))
    db.create_table("single", "id bigint unsigned AUTO_INCREMENT PRIMARY KEY, v text")
    db.create_table(
        "pair",
        "a varchar(9) DEFAULT 'x', b decimal(6,2), c binary(2), v int, PRIMARY KEY (b, a, c)",
    )
    db.create_table("by_unique", "v int, code int NOT NULL, UNIQUE (code)")
    db.create_table("keyless", "a int, b int, UNIQUE (a)")
    db.fill(3, "single")


def change_tables(db: MysqlDatabase) -> None:
    for table, columns in FILLED.items():
        workload.fill(db, table, columns)
    workload.fill(db, "differing", {name: [each[0]] for name, each in DIFFERING.items()})
    # Its definition comes from the binlog, and that of the others from the catalog.
    workload.create(db, "later_defaults", workload.DEFAULTS)
    for table in ("defaults", "later_defaults"):
        db.insert(1, table=table)
    db.insert(9, table="types")
    db.execute(
        "UPDATE types SET c0 = 0",
        "DELETE FROM types WHERE id = 1",
        "BEGIN",
        "INSERT INTO pair VALUES ('😀\\n', 1.5, 'ab', 1), ('新', -2, 'cd', 2)",
        "UPDATE single SET id = id + 10 WHERE id < 3",
        "INSERT INTO by_unique VALUES (1, 1), (2, 2)",
        "INSERT INTO keyless VALUES (1, 1), (NULL, 2)",
        "COMMIT",
        "FLUSH BINARY LOGS",
        "UPDATE pair SET v = 3",
        "UPDATE keyless SET b = 3",
        "DELETE FROM keyless WHERE a = 1",
        "DELETE FROM by_unique",
        "ALTER TABLE single ADD COLUMN note varchar(50) DEFAULT 'x'",
        "TRUNCATE keyless",
    )
    db.insert(LAST_ID, table="single")


@dataclass
class Rivals:
    """A connector and a pipeline with the same options."""

    mode: str
    pipeline: MysqlPipeline
    has_commit_times: bool

    def __post_init__(self) -> None:
        self.prefix = f"d{secrets.token_hex(5)}"

    def start(self, connect: Connect) -> None:
        options, db = MODES[self.mode], self.pipeline.database
        config = debezium_mysql_config(
            self.prefix, db.server.port, db.name, connect.folder, partitions=PARTITIONS
        )
        connect.add(self.prefix, config | properties_of(options))
        left_out = [] if self.mode == "usual" else ["differing"]
        # Debezium sends null for these, and we the value or a bad row.
        left_out += ["long_times"] if self.mode in ("connect", "strings") else []
        self.tables = [table for table in TABLES if table not in left_out]
        self.pipeline.configure(
            {
                "tables.exclude": [f"{db.name}.{table}" for table in left_out],
                # Debezium picks this key by itself.
                "tables.rules": [{"match": f"{db.name}.by_unique", "key": ["code"]}],
                "snapshot.repair": [],  # Debezium sends no rows after DDL.
                "kafka.partitions": PARTITIONS,
                "kafka.format": "debezium",
                "kafka.debezium": options | {"topicPrefix": self.prefix},
                "kafka.schemaChangeTopic": f"{self.prefix}-ours",
            }
        )
        self.pipeline.start()

    def both(self, table: str) -> tuple[list[Record], list[Record]]:
        kafka = self.pipeline.kafka
        theirs = kafka.read(f"{self.prefix}.{self.pipeline.schema}.{table}")
        return theirs, kafka.read(self.pipeline.topic(table))

    def wait_until_done(self, connect: Connect) -> None:
        def has_last_row() -> bool:
            connect.check(self.prefix)
            return {"id": LAST_ID} in [payload(record.key) for record in self.both("single")[0]]

        wait_for(f"Debezium to finish in the mode {self.mode}", has_last_row)
        self.pipeline.catch_up()

    def comparable(self, record: Record) -> dict[str, Any]:
        """Without clocks and versions, and with numbers as they are written."""
        value = json.loads(record.raw_value or "null", parse_float=lambda text: f"number {text}")
        clocks = dict.fromkeys(["ts_ms", "ts_us", "ts_ns"], "...")
        if (event := payload(value)) and "source" in event:
            event |= clocks
            source = event["source"]
            # The converter writes the default unless it is told to keep nulls.
            mark = (source["snapshot"] or "false").removesuffix("_in_data_collection")
            source |= {"version": "...", "snapshot": mark}
            if event["op"] in ("r", "t") or not self.has_commit_times:
                source |= clocks
            if event["op"] == "t":
                source["row"] = "..."  # Debezium's is left over from the last rows event.
            if event["op"] == "r":
                source["pos"] = "..."  # Each has copied at another moment.
        elif event:
            (event["data_collections"] or []).sort(key=repr)
            event["ts_ms"] = event["ts_ms"] if self.has_commit_times else "..."
        headers = {name: text for name, text in record.headers.items() if name.endswith("key")}
        return {"key": record.raw_key, "headers": headers, "value": value}

    def differences(self) -> list[str]:
        pairs = {table: self.both(table) for table in self.tables}
        if "transactionMetadata" in MODES[self.mode]:
            pairs["transaction"] = self.transactions()
        return [
            difference
            for name, (theirs, ours) in pairs.items()
            for difference in compare(theirs, ours, f"{self.mode} {name}", self.comparable)
        ]

    def transactions(self) -> tuple[list[Record], list[Record]]:
        """Both write to the one topic. Only we leave out those that have no selected row."""
        records = self.pipeline.kafka.read(f"{self.prefix}.transaction")
        ours = [record for record in records if "vastcdc-position" in record.headers]
        selected = {f"{self.pipeline.schema}.{table}" for table in self.tables}
        wanted = {
            record.raw_key
            for record in records
            for each in payload(record.value)["data_collections"] or []
            if each["data_collection"] in selected
        }
        return [r for r in records if r not in ours and r.raw_key in wanted], ours

    def schema_changes(self, topic: str) -> dict[str, Any]:
        """The last of each table, without the members that the manual lists as different."""
        found = {}
        for record in self.pipeline.kafka.read(topic):
            change = record.value
            described = [each["table"] for each in change["tableChanges"] if each["table"]]
            if change["source"]["table"] in DESCRIBED and described:
                for column in described[0]["columns"]:
                    column |= dict.fromkeys(["charsetName", "autoIncremented", "generated"])
                    for member in ("typeName", "typeExpression"):
                        column[member] = column[member].replace("GEOMCOLL", "GEOMETRYCOLL")
                source = change["source"]
                source |= {
                    name: "..." for name in source if name not in ("connector", "db", "table")
                }
                found[source["table"]] = change | {"ts_ms": "...", "ddl": "...", "key": record.key}
        return dict(sorted(found.items()))


@pytest.mark.slow
@pytest.mark.skipif(IS_MARIADB, reason="Debezium has another connector for MariaDB")
@pytest.mark.parametrize("gtids", [True, False], ids=["gtids", "positions"])
def test_our_records_are_those_of_debezium(
    make_server: Callable[..., MysqlServer],
    make_pipeline: Callable[[MysqlDatabase], MysqlPipeline],
    kafka: Kafka,
    tmp_path: Path,
    gtids: bool,
) -> None:
    server = make_server(*(WITH_GTIDS if gtids else ["gtid-mode=OFF"]))
    with (
        MysqlDatabase.create(server) as db,
        Connect.running(tmp_path / "connect", kafka.address) as connect,
    ):
        create_tables(db)
        modes = list(MODES) if gtids else ["usual", "schemas"]
        everyone = [Rivals(mode, make_pipeline(db), gtids and VERSION != "5.7") for mode in modes]
        for rivals in everyone:
            rivals.start(connect)
        for rivals in everyone:
            connect.wait_until_streaming(rivals.prefix)
            rivals.pipeline.catch_up()
        change_tables(db)
        for rivals in everyone:
            rivals.wait_until_done(connect)

    usual = everyone[0]
    found = [difference for rivals in everyone for difference in rivals.differences()]
    theirs, ours = (usual.schema_changes(usual.prefix + suffix) for suffix in ("", "-ours"))
    assert list(theirs) == sorted(DESCRIBED)
    found += unequal(theirs, ours, "schema changes")
    assert not found, "\n".join(found)

    for side, (record,) in enumerate(usual.both("differing"), 1):
        expected = [each[side] for each in DIFFERING.values()]
        assert list(record.value["after"].values())[1:] == expected

"""Every MySQL type in the formats debezium and wal2json, and in dead letters."""

from collections.abc import Callable
from typing import Any

import pytest

from harness import mysql_workload as workload
from harness.copies import differences
from harness.debezium_judge import payload
from harness.kafka import Record
from harness.mysql import VERSION, MysqlDatabase, MysqlPipeline

# Debezium's connector stops at a day beyond its month's end, so it cannot judge these.
IMPOSSIBLE = {"date ": ["'2023-02-31'"], "datetime(1) NOT NULL": ["'2023-02-31 01:02:03'"]}
COLUMNS = workload.TYPES | workload.ZERO_DATES | IMPOSSIBLE
COLUMNS["bigint unsigned zerofill"] = ["9999999999999999999"]

FORMATS: dict[str, tuple[dict[str, object], dict[str, object]]] = {
    # The settings, and the first row's values of some types.
    "debezium": (
        {"kafka.format": "debezium"},
        {
            "bigint unsigned zerofill": 9999999999999999999,
            "decimal(12,2)": "12.50",
            "date NULL": None,
            "date NOT NULL": 0,
            "date ": None,
            "datetime(1) NOT NULL": 0,
            "timestamp NOT NULL": "1970-01-01T00:00:00Z",
        },
    ),
    "debezium-schemas": (
        {"kafka.format": "debezium", "kafka.debezium.schemas": True},
        {"decimal(12,2)": "BOI=", "binary(4)": "//4DBA==", "date NULL": None},
    ),
    "wal2json": (
        {"kafka.format": "wal2json"},
        {
            "bigint unsigned zerofill": 9999999999999999999,
            "int(5) zerofill": 42,
            "decimal(12,2)": 12.5,
            "float": 1.1,
            "bit(9)": "100000010",
            "year": "2155",
            "binary(4)": "fffe0304",
            "point": "000000000101000000000000000000f03f0000000000000440",
            "set('a','b','c')": "a,c",
            "date NULL": "0000-00-00",
            "date ": "2023-02-31",
            "timestamp NULL": "0000-00-00 00:00:00+00",
            "timestamp(3)": "2024-03-02 00:00:00.12+08",
        },
    ),
    "wal2json-1": (
        {
            "kafka.format": "wal2json",
            "kafka.wal2json.formatVersion": 1,
            "kafka.topic": "{pipeline}",
        },
        {"binary(4)": "fffe0304", "datetime(1) NOT NULL": "2023-02-31 01:02:03.0"},
    ),
}


def rows_of(record: Record) -> list[list[Any]]:
    message = payload(record.value)
    if "change" in message:
        return [change["columnvalues"] for change in message["change"]]
    if "columns" in message:
        return [[column["value"] for column in message["columns"]]]
    return [list(message["after"].values())]


def rows_in(pipeline: MysqlPipeline) -> list[list[Any]]:
    topic = pipeline.name if "topic" in pipeline.spec["kafka"] else pipeline.topic()
    rows = [row for record in pipeline.kafka.read(topic) for row in rows_of(record)]
    return sorted(rows, key=lambda row: row[0])


@pytest.mark.parametrize("name", FORMATS)
def test_both_paths_give_values_that_verify_reads_back(
    db: MysqlDatabase, make_pipeline: Callable[[MysqlDatabase], MysqlPipeline], name: str
) -> None:
    fields, expected = FORMATS[name]
    workload.create(db, "t", list(COLUMNS))
    streaming, copying = make_pipeline(db), make_pipeline(db)
    for pipeline in (streaming, copying):
        pipeline.configure(fields | {"timeZone": "Asia/Shanghai"})
    streaming.run_once()
    workload.fill(db, "t", COLUMNS)
    for pipeline in (streaming, copying):
        pipeline.run_once()
    rows = rows_in(streaming)
    assert rows == rows_in(copying)
    first = dict(zip(COLUMNS, rows[0][1:], strict=True))
    assert {kind: first[kind] for kind in expected} == expected
    assert differences(streaming) == (0, 0, 0)


@pytest.mark.parametrize("name", ["debezium", "debezium-schemas", "wal2json"])
def test_a_resync_sends_only_the_rows_that_differ(
    db: MysqlDatabase, pipeline: MysqlPipeline, name: str
) -> None:
    workload.create(db, "t", list(COLUMNS))
    workload.fill(db, "t", COLUMNS)
    pipeline.configure(FORMATS[name][0])
    pipeline.run_once()
    copied = pipeline.records()
    db.execute("UPDATE t SET c0 = 5 WHERE id = 1", "DELETE FROM t WHERE id = 2")
    db.purge_binlog()
    pipeline.run_once()
    repairs = [record for record in pipeline.records()[len(copied) :] if record.value]
    assert sorted(payload(record.key)["id"] for record in repairs) == [1, 2]
    assert differences(pipeline) == (0, 0, 0)
    if name != "wal2json":
        files = {payload(record.value)["source"]["file"] for record in repairs}
        assert files == {db.binlog_end()[0]}


@pytest.mark.skipif(VERSION != "mariadb", reason="MySQL refuses the ALTER")
def test_a_geometry_without_bytes_gets_a_stand_in(
    db: MysqlDatabase, pipeline: MysqlPipeline
) -> None:
    db.create_table("t", "id int PRIMARY KEY")
    db.insert(1)
    db.execute("SET sql_mode = ''", "ALTER TABLE t ADD p point NOT NULL, ADD g geometry NOT NULL")
    pipeline.configure({"kafka.format": "debezium"})
    pipeline.run_once()
    assert rows_in(pipeline) == [
        [
            1,
            {"x": 0.0, "y": 0.0, "wkb": "AQEAAAAAAAAAAAAAAAAAAAAAAAAA", "srid": None},
            {"wkb": "AQcAAAAAAAAA", "srid": None},
        ]
    ]


def test_a_dead_letter_keeps_binary_values(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table("t", "id binary(2) PRIMARY KEY, b blob, p point, d date, far datetime")
    pipeline.use_plain_names()
    pipeline.configure(
        {
            "kafka.format": "debezium",
            "kafka.debezium.timePrecisionMode": "nanoseconds",
            "onBadRow": "DeadLetter",
        }
    )
    pipeline.run_once()
    db.execute(
        "SET sql_mode = ''",
        "INSERT INTO t VALUES (x'ff00', x'6100', POINT(1, 2.5), '2024-02-00', '9999-01-01')",
    )
    pipeline.run_once()
    (letter,) = (record.value for record in pipeline.kafka.read(f"{pipeline.name}-dead"))
    assert (letter["reason"], letter["key"]) == ("UnsupportedValue", {"id": {"hex": "ff00"}})
    assert letter["after"] == {
        "id": {"hex": "ff00"},
        "b": {"hex": "6100"},
        "p": {"hex": "000000000101000000000000000000f03f0000000000000440"},
        "d": "2024-02-00",
        "far": "9999-01-01 00:00:00",
    }

"""Every type, from SQL literal to Canal string, in each encoding and compatibility mode."""

import re
from collections.abc import Callable
from typing import NamedTuple

import pytest

from harness.copies import differences
from harness.database import Database
from harness.kafka import Record
from harness.pipeline import Pipeline
from harness.source import Source

MakePipeline = Callable[[Database], Pipeline]


class Case(NamedTuple):
    declared: str
    mysql_type: str
    sql_type: int
    values: dict[str, str | None]  # From an SQL expression to the string in the message.


def as_is(*texts: str) -> dict[str, str | None]:
    return {f"'{text}'": text for text in texts}


EVERYWHERE = [
    Case("boolean", "tinyint(1)", -6, {"true": "1", "false": "0"}),
    Case("smallint", "smallint", 5, as_is("-32768")),
    Case("integer", "int", 4, as_is("2147483647")),
    Case("bigint", "bigint", -5, as_is("9007199254740993", "-9223372036854775808")),
    Case("oid", "bigint", -5, as_is("4294967295")),
    Case("numeric(10,2)", "decimal(10,2)", 3, as_is("0.50", "-0.50", "12.00", "0.00", "NaN")),
    Case("money", "decimal(19,2)", 3, {"'-1234.5'": "-1234.50"}),
    Case("real", "float", 7, as_is("0.1", "1.0", "NaN")),
    Case("double precision", "double", 8, as_is("0.1", "0.001", "1.0E7", "-1.5E-7", "1.0E300")),
    Case("double precision", "double", 8, as_is("NaN", "Infinity", "-Infinity")),
    Case("char(5)", "char(5)", 1, as_is("ab", " a")),
    Case("varchar(12)", "varchar(12)", 12, as_is("北京😀", "null", "a ")),
    Case("varchar", "longtext", 2005, as_is("a")),
    Case("text", "longtext", 2005, {r"""E'it''s "q" \\ \n\t\x01'""": 'it\'s "q" \\ \n\t\x01'}),
    Case("bytea", "longblob", 2004, {r"'\x0001225ce9ff'": '\x00\x01"\\\xe9\xff'}),
    Case("bit(3)", "bit(3)", -7, {"B'101'": "5"}),
    Case("varbit(64)", "bit(64)", -7, {f"B'{'1' * 64}'": str(2**64 - 1)}),
    Case("bit(65)", "longtext", 2005, {f"B'{'1' * 65}'": "1" * 65}),
    Case("time(3)", "time(3)", 92, {"'16:00:00.12'": "16:00:00.120"}),
    Case("timetz", "time", 92, {"'16:00:00+08'": "08:00:00"}),
    Case("timestamp(0)", "datetime", 93, as_is("2024-03-01 16:00:00", "infinity", "-infinity")),
    Case("timestamp(3)", "datetime(3)", 93, as_is("2024-03-01 16:00:00.000")),
    Case("timestamp", "datetime", 93, as_is("2024-03-01 16:00:00", "2024-03-01 16:00:00.100000")),
    Case("timestamp", "datetime", 93, as_is("0044-03-15 00:00:00 BC")),
    Case("timestamptz(1)", "timestamp(1)", 93, {"'2024-03-01 6:00+08'": "2024-02-29 22:00:00.0"}),
    Case("json", "json", 12, as_is('{"a":[1,null]}')),
    Case("jsonb", "json", 12, as_is('{"a": 9007199254740993}')),
    Case("mood", "enum('sad','glad')", 4, {"'sad'": "1", "'glad'": "2"}),
    Case("uuid", "char(36)", 1, as_is("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")),
    Case("interval", "varchar(64)", 12, as_is("1 year 2 mons 3 days 04:05:06.5")),
    Case("inet", "varchar(64)", 12, as_is("192.0.2.1/24")),
    Case("cidr", "varchar(64)", 12, as_is("192.0.2.0/24")),
    Case("macaddr", "varchar(64)", 12, as_is("08:00:2b:01:02:03")),
    Case("int[]", "longtext", 2005, as_is("{1,NULL,3}")),
    Case("text[]", "longtext", 2005, as_is('{"a,b","NULL",NULL}')),
    Case("int4range", "longtext", 2005, as_is("[1,5)")),
    Case("pair", "longtext", 2005, as_is("(1,a)")),
    Case("point", "longtext", 2005, as_is("(1,2)")),
]
NUMERIC = Case("numeric", "decimal(65,30)", 3, as_is("1234567890123456789012345678901234567890.5"))
DATE = Case("date", "date", 91, as_is("2024-03-01"))
EMPTY = Case("text", "longtext", 2005, as_is(""))
POSTGRES = [
    Case("timestamp", "datetime", 93, as_is("10000-01-01 00:00:00")),
    NUMERIC,
    DATE,
    EMPTY,
    Case("price", "decimal(6,2)", 3, as_is("1.50")),
    Case("xml", "longtext", 2005, as_is("<a/>")),
]
OPENGAUSS = [
    Case("tinyint", "tinyint unsigned", 5, as_is("0", "255")),
    Case("nvarchar2(9)", "varchar(9)", 12, as_is("北京")),
    Case("clob", "longtext", 2005, as_is("long text")),
    Case("raw", "longblob", 2004, {"hextoraw('0001ff')": "\x00\x01\xff"}),
    Case("blob", "longblob", 2004, {"hextoraw('0001ff')": "\x00\x01\xff"}),
    Case("smalldatetime", "datetime", 93, {"'2024-03-01 16:00:40'": "2024-03-01 16:01:00"}),
]
MODES = {
    "A": [
        NUMERIC,
        Case("date", "datetime", 93, {"'2024-03-01'": "2024-03-01 00:00:00"}),
        Case("text", "longtext", 2005, {"''": None}),
    ],
    "B": [DATE, EMPTY],
    "PG": [NUMERIC, DATE, EMPTY],
}


def without_times(record: Record) -> bytes:
    return re.sub(rb'"(es|id|ts)":\d+,', b"", record.raw_value)


def check_types(db: Database, pipeline: Pipeline, cases: list[Case]) -> None:
    """One column for each value, in one row; then a row of NULLs, a copy of both, and a delete."""
    columns = {
        f"c{number}_{index}": (case, expression, text)
        for number, case in enumerate(cases)
        for index, (expression, text) in enumerate(case.values.items())
    }
    db.execute("CREATE TYPE mood AS ENUM ('sad', 'glad')", "CREATE TYPE pair AS (a int, b text)")
    declarations = ", ".join(f"{name} {case.declared}" for name, (case, _, _) in columns.items())
    db.create_table("t", f"id int PRIMARY KEY, {declarations}")
    worker = pipeline.start()
    db.execute(f"INSERT INTO t VALUES (1, {', '.join(sql for _, sql, _ in columns.values())})")
    db.execute("INSERT INTO t (id) VALUES (2)")
    worker.stop()
    pipeline.configure({"request": {"id": "1", "action": "Snapshot"}})
    pipeline.start().wait_for_log("finished reading")
    assert differences(pipeline) == (0, 0, 0)
    db.execute("DELETE FROM t WHERE id = 1")
    filled, nulls, *copied, deleted = pipeline.records()
    assert [without_times(record) for record in copied] == [*map(without_times, [filled, nulls])]
    message = filled.value
    assert [
        (case.declared, message["mysqlType"][name], message["sqlType"][name], filled.row[name])
        for name, (case, _, _) in columns.items()
    ] == [
        (case.declared, case.mysql_type, case.sql_type, text) for case, _, text in columns.values()
    ]
    assert nulls.row == {"id": "2"} | dict.fromkeys(columns)
    assert deleted.row == filled.row


def test_types_of_postgresql(db: Database, pipeline: Pipeline) -> None:
    if db.is_opengauss:
        pytest.skip("the server's types are tested in each compatibility mode instead")
    db.execute("CREATE DOMAIN price AS numeric(6,2)")
    check_types(db, pipeline, EVERYWHERE + POSTGRES)


@pytest.mark.only("external", reason="needs a real VastBase or openGauss")
@pytest.mark.parametrize("mode", MODES)
def test_types_of_opengauss(source: Source, make_pipeline: MakePipeline, mode: str) -> None:
    if not source.admin.is_opengauss:
        pytest.skip("PostgreSQL has no compatibility modes")
    db = source.create_database(mode=mode)
    check_types(db, make_pipeline(db), EVERYWHERE + OPENGAUSS + MODES[mode])


def test_times_follow_the_manifest_and_not_the_database(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, moment timestamptz, bytes bytea, span interval")
    settings = {"TimeZone": "America/Lima", "DateStyle": "German", "bytea_output": "escape"}
    for name, value in (settings | {"IntervalStyle": "iso_8601"}).items():
        db.execute(f"ALTER DATABASE {db.name} SET {name} = '{value}'")
    pipeline.configure({"timeZone": "Asia/Shanghai"})
    db.execute(r"INSERT INTO t VALUES (1, '2024-03-01 20:00:00+00', '\xff', '3 days')")
    pipeline.configure({"snapshot.mode": "Initial"})
    pipeline.start()
    db.execute("DELETE FROM t")
    copied, record = pipeline.records()
    assert copied.row == record.row
    assert record.row == {
        "id": "1",
        "moment": "2024-03-02 04:00:00",
        "bytes": "\xff",
        "span": "3 days",
    }


@pytest.mark.parametrize("encoding", ["GBK", "EUC_CN"])
def test_a_chinese_encoding_arrives_as_utf8(
    source: Source, make_pipeline: MakePipeline, encoding: str
) -> None:
    if encoding == "GBK" and not source.admin.is_opengauss:
        pytest.skip("PostgreSQL cannot store GBK")
    db = source.create_database(encoding=encoding)
    db.create_table('"用户"', 'id int PRIMARY KEY, "姓名" text')
    pipeline = make_pipeline(db)
    pipeline.start()
    name = "张淺" if encoding == "GBK" else "张三"  # In GBK, the second byte of 淺 is a backslash.
    db.execute(f"""INSERT INTO "用户" VALUES (1, '{name}')""")
    pipeline.catch_up()
    (topic,) = pipeline.topics()
    (record,) = pipeline.kafka.read(topic)
    assert (record.value["table"], record.row) == ("用户", {"id": "1", "姓名": name})


def test_sql_ascii_needs_its_encoding_named(source: Source, make_pipeline: MakePipeline) -> None:
    db = source.create_database(encoding="SQL_ASCII")
    db.create_table()
    pipeline = make_pipeline(db)
    pipeline.run_once()
    gbk = "张淺".encode("gbk").hex()
    db.execute(f"INSERT INTO t VALUES (1, convert_from(decode('{gbk}', 'hex'), 'SQL_ASCII'))")
    assert "source.encoding" in pipeline.spawn().fails_with("BadEncoding")
    assert pipeline.records() == []
    pipeline.configure({"source.encoding": "GBK"})
    pipeline.run_once()
    pipeline.configure({"request": {"id": "1", "action": "Snapshot"}})
    pipeline.run_once()
    assert [record.row["v"] for record in pipeline.records()] == ["张淺"] * 2

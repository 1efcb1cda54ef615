"""openGauss's MySQL-compatible mode with the extension dolphin, whatever the suite's mode is."""

import json

import pytest

from harness.copies import differences, is_copied, wait_until_mid_copy
from harness.database import Database
from harness.pipeline import Pipeline
from harness.source import Source

pytestmark = pytest.mark.only("external", reason="needs an openGauss with dolphin")

# By declaration: a literal, and the mysqlType, sqlType and value that Canal has for it.
MYSQL_VALUES = [
    ("enum('a','b','c')", "'b'", "enum('a','b','c')", 4, "2"),
    ("enum('a','b','c')", "'bogus'", "enum('a','b','c')", 4, "0"),
    ("set('x','y','z')", "'x,z'", "set('x','y','z')", -7, "5"),
    ("set('x','y','z')", "''", "set('x','y','z')", -7, "0"),
    ("year", "2024", "year", 12, "2024"),
    ("year", "0", "year", 12, "0000"),
    ("date", "'0000-00-00'", "date", 91, "0000-00-00"),
    ("datetime", "'0000-00-00 00:00:00'", "datetime", 93, "0000-00-00 00:00:00"),
    ("datetime(6)", "'0000-00-00 00:00:00'", "datetime(6)", 93, "0000-00-00 00:00:00.000000"),
    ("timestamp", "'0000-00-00 00:00:00'", "timestamp", 93, "0000-00-00 00:00:00"),
    ("timestamp(3)", "'0000-00-00 00:00:00'", "timestamp(3)", 93, "0000-00-00 00:00:00.000"),
    ("timestamp", "'2024-03-01 08:00:00+00'", "timestamp", 93, "2024-03-01 16:00:00"),
    ("time", "'-838:59:59'", "time", 92, "-838:59:59"),
    ("time(3)", "'100:00:00.5'", "time(3)", 92, "100:00:00.500"),
    ("boolean", "true", "tinyint(1)", -6, "1"),
    ("tinyint", "-128", "tinyint", -6, "-128"),
    ("tinyint unsigned", "255", "tinyint unsigned", 5, "255"),
    ("smallint unsigned", "65535", "smallint unsigned", 4, "65535"),
    ("int unsigned", "4294967295", "int unsigned", -5, "4294967295"),
    ("bigint unsigned", "18446744073709551615", "bigint unsigned", 3, "18446744073709551615"),
    ("decimal(8,4)", "1.5", "decimal(8,4)", 3, "1.5000"),
    ("float", "1.1", "float", 7, "1.1"),
    ("double", "1e7", "double", 8, "1.0E7"),
    ("bit(8)", "b'101'", "bit(8)", -7, "5"),
    ("char(5)", "'ab'", "char(5)", 1, "ab"),
    ("mediumtext", "''", "longtext", 2005, ""),
    ("binary(4)", "unhex('0102')", "longblob", 2004, "\x01\x02"),
    ("varbinary(8)", "unhex('00ff00')", "longblob", 2004, "\x00\xff\x00"),
    ("tinyblob", "''", "longblob", 2004, ""),
    ("blob", "unhex('00ff80')", "longblob", 2004, "\x00\xff\x80"),
    ("longblob", "'ab'", "longblob", 2004, "ab"),
]


@pytest.fixture
def db(source: Source) -> Database:
    """Its defaults are as far from PostgreSQL's as they can be, and the test's session is lax."""
    if not source.admin.is_opengauss:
        pytest.skip("PostgreSQL has no compatibility modes")
    database = source.create_database(mode="B")
    if not database.has_dolphin:
        pytest.skip("the server lacks the extension dolphin")
    settings = ["sql_mode = 'no_zero_date,escape_quotes'", "bit_output = 'hex'"]
    for setting in ["sql_mode = 'no_zero_date'"] if database.is_opengauss_before_6 else settings:
        database.execute(f"ALTER DATABASE {database.name} SET dolphin.{setting}")
    database.execute("SET dolphin.sql_mode = 'ansi_quotes,pipes_as_concat'")
    database.execute("SET dolphin.b_compatibility_mode = on")
    return database


def stream_and_copy_the_values(db: Database, pipeline: Pipeline) -> None:
    columns = ", ".join(f"c{n} {case[0]} NOT NULL" for n, case in enumerate(MYSQL_VALUES))
    db.create_table("t", f"id int PRIMARY KEY, {columns}")
    pipeline.configure({"timeZone": "Asia/Shanghai"})
    pipeline.run_once()
    values = ", ".join(db.literal(*case[:2]) for case in MYSQL_VALUES)
    db.execute(f"INSERT INTO t VALUES (1, {values})")
    pipeline.run_once()
    pipeline.configure({"request": {"id": "1", "action": "Snapshot"}})
    pipeline.start().wait_for_log("finished reading")
    pipeline.catch_up()
    assert differences(pipeline) == (0, 0, 0)


@pytest.mark.parametrize("plugin", ["pgoutput", "mppdb_decoding"])
def test_values_are_as_canal_sends_them(db: Database, pipeline: Pipeline, plugin: str) -> None:
    pipeline.configure({"source.plugin": plugin})
    stream_and_copy_the_values(db, pipeline)
    streamed, copied = pipeline.records()
    for record in (streamed, copied):
        parts = record.value["mysqlType"], record.value["sqlType"], record.row
        assert [
            (*case[:2], *(part[f"c{n}"] for part in parts)) for n, case in enumerate(MYSQL_VALUES)
        ] == MYSQL_VALUES


@pytest.mark.parametrize("format_", ["debezium", "wal2json"])
def test_no_value_stops_another_format(db: Database, pipeline: Pipeline, format_: str) -> None:
    pipeline.configure({"kafka.format": format_})
    stream_and_copy_the_values(db, pipeline)
    streamed, copied = (json.dumps(record.value) for record in pipeline.records())
    for text in ['"x,z"', *(f'"c{n}"' for n in range(len(MYSQL_VALUES)))]:
        assert text in streamed
        assert text in copied


def test_rows_keep_the_labels_of_columns_that_were_replaced(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table("t", "id int PRIMARY KEY, e enum('a','b'), s set('x','y')")
    pipeline.run_once()
    db.execute(
        "INSERT INTO t VALUES (1, 'b', 'y')",
        "ALTER TABLE t DROP e, DROP s",
        "ALTER TABLE t ADD e enum('new','a','b')",
        "ALTER TABLE t ADD s set('new','x','y')",
        "INSERT INTO t VALUES (2, 'b', 'y')",
    )
    pipeline.run_once()
    assert [
        (record.value["mysqlType"]["e"], record.row["e"], record.row["s"])
        for record in pipeline.records()
        if not is_copied(record)
    ] == [("enum('a','b')", "2", "2"), ("enum('new','a','b')", "3", "4")]


# The first column of a key, and its values. The server's text for each sorts in another order, or
# is not what the type reads.
KEYS = {
    "enum('z','m','a')": ["'bogus'", "'z'", "'m'", "'a'"],
    "set('z','m','a')": ["''", "'z'", "'z,m'", "'a'"],
    "datetime": ["'0000-00-00 00:00:00'", "'2024-03-01 00:00:00'"],
    "bigint unsigned": ["9", "18446744073709551614", "18446744073709551615"],
    "varbinary(4)": ["unhex('00')", "unhex('5c00')", "unhex('ff')"],
    "blob": ["unhex('00')", "unhex('5c00')", "unhex('ff')"],
    "longblob": ["unhex('00')", "unhex('5c00')", "unhex('ff')"],
    "varchar(4) COLLATE utf8mb4_general_ci": ["'a'", "'B'", "'c'"],
}


@pytest.mark.parametrize("declared", KEYS)
def test_a_copy_goes_on_after_its_last_key(db: Database, pipeline: Pipeline, declared: str) -> None:
    db.create_table("t", f"a {declared}, n int, PRIMARY KEY (a, n)")
    for value in KEYS[declared]:
        db.execute(f"INSERT INTO t SELECT {db.literal(declared, value)}, generate_series(1, 400)")
    pipeline.configure({"snapshot.mode": "Initial", "snapshot.maxRowsPerSecond": 100})
    for rows in (1, 401):
        worker = pipeline.start()
        wait_until_mid_copy(pipeline, rows)
        worker.kill()
    pipeline.configure({"snapshot.maxRowsPerSecond": None})
    pipeline.run_once()
    keys = [record.raw_key for record in pipeline.records()]
    assert len(keys) == len(set(keys)) == 400 * len(KEYS[declared])

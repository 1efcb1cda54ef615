"""The real Canal and the worker read the same binlog."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness.canal import ZONE, Canal, take_over
from harness.copies import differences
from harness.kafka import Record
from harness.mysql import IS_MARIADB, VERSION, WITH_GTIDS, MysqlDatabase, MysqlPipeline
from harness.readers import read_with
from harness.servers import MysqlServer
from harness.wait import PATIENCE

MakePipeline = Callable[[MysqlDatabase], MysqlPipeline]

HASH = r".*\..*:$pk$"
DECIMALS = ["100", "0", "-3", "10.1", "-0.5", "0.05", "0.000000000005"]
# For each type, literals that both print alike.
ALIKE: dict[str, list[str]] = {
    "tinyint": ["-128", "127"],
    "boolean": ["true", "false"],
    "tinyint unsigned": ["127", "128", "255"],
    "smallint": ["-32768"],
    "smallint unsigned": ["32767", "32768"],
    "mediumint": ["-8388608"],
    "mediumint unsigned": ["1", "16777215"],
    "int": ["-2147483648"],
    "int unsigned": ["2147483648", "2147483647", "999999999"],
    "int(5) zerofill": ["42", "4294967295"],
    "bigint": ["-9223372036854775808"],
    "bigint unsigned": ["9223372036854775807", "9223372036854775808", "18446744073709551615"],
    **{f"decimal({size})": DECIMALS for size in ("8,0", "5,1", "12,2", "30,9", "30,12", "65,30")},
    "decimal(6,2) zerofill": ["1", "1.5"],
    "float": ["1.1", "123456.789", "3.4e38", "1e-5", "0", "16777216"],
    "double": ["0.30000000000000004", "-1e-300", "1e7", "1e21", "100", "0.001"],
    "float(7,2)": ["3.14", "99999.99"],
    "double(10,3) unsigned": ["1.5"],
    "bit(1)": ["1", "0"],
    "bit(9)": ["b'100000001'"],
    "bit(64)": ["x'ffffffffffffffff'", "5"],
    "year": ["2155", "0", "1901"],
    "date": ["'9999-12-31'", "'0000-00-00'", "'2024-02-00'", "'0001-01-01'"],
    "time": ["'-838:59:59'", "'00:00:00'", "'101:00:00'"],
    "time(2)": ["'-00:00:00.01'", "'-01:02:03.50'", "'00:00:00'"],
    "time(6)": ["'16:00:00.000001'", "'-00:00:01.5'"],
    "datetime": ["'0000-00-00 00:00:00'", "'2024-02-00 01:02:03'", "'9999-12-31 23:59:59'"],
    "datetime(3)": ["'2024-03-01 16:00:00.12'", "0", "'2024-00-00 01:02:03.4'"],
    "timestamp NULL": ["0", "'1988-06-01 12:00:00'"],
    "timestamp(6) NULL": ["'2038-01-19 11:14:07.000001'", "0", "'2024-03-01 16:00:00'"],
    "char(100)": ["'新 '", "''"],
    "varchar(300)": ["'😀 '", "''", r"""'"\\/\0\n'"""],
    **{name: ["'文本'", "''"] for name in ("tinytext", "text", "mediumtext", "longtext")},
    "binary(4)": ["x'0102'", "''", "x'00010020'"],
    "varbinary(9)": ["x'00ff8000'", "''"],
    **{name: ["x'e4b8ad00'", "''"] for name in ("tinyblob", "blob", "mediumblob", "longblob")},
    "enum('a','b','it''s')": ["'b'", "'none'", "'it''s'"],
    "set('a','b','c','d','e','f','g','h','i')": ["'a,i'", "''"],
    "geometry": ["ST_GeomFromText('LINESTRING(0 0,1 1)')"],
    "point": ["POINT(1, 2)"],
    "json": [
        """'{"b":1,"aa":[1.50,true,null,{}],"c":"1e3"}'""",
        "'[1e20, 1.5e-7, 12345678.9, 0.0001, 0.1, 12345678901234567890, -5]'",
        "JSON_ARRAY(1.50, 100.00, 7.000000000000, 12345678901234567890.123)",
        r"""JSON_ARRAY('\\b"\b\t', _utf8mb4 x'0c7fc280c2a0c2a1')""",
        "JSON_ARRAY(TIME '-01:02:03', TIMESTAMP '2024-03-01 16:00:00.5')",
        "'null'",
        "'1.10'",
    ],
}
# A type and a literal, with Canal's value and ours. docs/canal.md gives the reasons.
DIFFERENT = [
    ("double", "2e23", "1.9999999999999998E23", "2.0E23"),
    ("varchar(9) CHARSET gbk", "'中'", "\ufffd\ufffd", "中"),
    ("varchar(9) CHARSET latin1", "'é'", "\ufffd", "é"),
]
if VERSION == "5.7":
    DIFFERENT.append(("json", "'[1e3, -2.0]'", "[1000.0, -2.0]", "[1000, -2]"))
else:
    ALIKE["json"].insert(0, "'[1e3, -2.0]'")
if not IS_MARIADB:
    DIFFERENT += [
        ("json", """JSON_OBJECT('"', 1)""", '{""": 1}', r'{"\"": 1}'),
        ("json", r"JSON_ARRAY('a\0b')", '["a"]', r'["a\u0000b"]'),
        ("json", "JSON_ARRAY(12345678.9)", "[12345678.9]", "[1.23456789E7]"),
        (
            "json",
            "JSON_ARRAY(x'61')",
            '["a"]',
            f'["base64:type{16 if VERSION == "5.7" else 15}:YQ=="]',
        ),
        (
            "json",
            "JSON_ARRAY(DATE '2024-03-01')",
            '["2024-03-01 00:00:00.000000"]',
            '["2024-03-01"]',
        ),
    ]


@pytest.fixture
def source(
    request: pytest.FixtureRequest, make_server: Callable[..., MysqlServer]
) -> Iterator[MysqlDatabase]:
    """On a server with GTIDs, if the test's `gtids` asks for them."""
    with_gtids = request.getfixturevalue("gtids") and not IS_MARIADB
    server = make_server(*WITH_GTIDS) if with_gtids else request.getfixturevalue("server")
    with MysqlDatabase.create(server) as made:
        yield made


def create_tables(db: MysqlDatabase) -> None:
    alike = ", ".join(f"c{i} {name}" for i, name in enumerate(ALIKE))
    db.create_table("t", f"id int PRIMARY KEY, {alike}")
    db.create_table("pair", "a decimal(5,2), b binary(3), v int, PRIMARY KEY (b, a)")
    db.create_table("keyless", "code varchar(9) NOT NULL UNIQUE, v int")
    different = ", ".join(f"c{i} {case[0]}" for i, case in enumerate(DIFFERENT))
    db.create_table("different", f"id int PRIMARY KEY, {different}")


def write(db: MysqlDatabase) -> None:
    """One row in each statement, so that Canal's messages have one too."""
    db.execute("SET sql_mode = '', time_zone = '+08:00'")
    for row in range(max(map(len, ALIKE.values())) + 1):
        values = [(literals + ["NULL"] * row)[row] for literals in ALIKE.values()]
        db.execute(f"INSERT INTO t VALUES ({row}, {', '.join(values)})")
    swapped = ", ".join(f"c{i} = {literals[-1]}" for i, literals in enumerate(ALIKE.values()))
    db.execute(
        *(f"UPDATE t SET {swapped} WHERE id = {id_}" for id_ in (0, 5)),
        "UPDATE t SET id = 100, c0 = NULL WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
        *(f"INSERT INTO pair VALUES ({a}, '{a}', 0)" for a in range(6)),
        "BEGIN; UPDATE pair SET v = 1 WHERE a = 1; DELETE FROM pair WHERE a = 2; COMMIT",
        "UPDATE pair SET v = v",
        "INSERT INTO keyless VALUES ('x', 1)",
        "REPLACE INTO keyless VALUES ('x', 2)",
        f"INSERT INTO different VALUES (1, {', '.join(case[1] for case in DIFFERENT)})",
    )


def messages(records: list[Record], flat: bool) -> list[Any]:
    """Each with its partition, by which they are ordered."""
    records = sorted(records, key=lambda record: (record.partition, record.offset))
    assert {record.raw_key for record in records} == {None}
    lists = [[record.value] for record in records] if flat else read_with("packets", records)
    return [
        message | {"partition": record.partition}
        for record, in_record in zip(records, lists, strict=True)
        for message in in_record
    ]


def flattened(message: Any) -> dict[str, object]:
    """One level deep, so that a failure names the column."""
    fields: dict[str, object] = {}
    for name, value in message.items():
        (inner,) = value if name in ("data", "old") and value else [value]
        is_map = isinstance(inner, dict)
        fields |= {f"{name}.{key}": inner[key] for key in inner} if is_map else {name: inner}
    return fields


@pytest.mark.parametrize(("flat", "gtids"), [(True, False), (False, True)], ids=["flat", "packets"])
def test_the_messages_are_canals(
    source: MysqlDatabase, make_pipeline: MakePipeline, tmp_path: Path, flat: bool, gtids: bool
) -> None:
    create_tables(source)
    pipeline = make_pipeline(source)
    kafka, topic = pipeline.kafka, f"{pipeline.name}-canal"
    options = {"flatMessage": flat, "partitionHash": HASH, "partitionsNum": 3}
    pipeline.configure({"kafka.canal": options | {"nullKey": True}, "kafka.topic": pipeline.name})
    pipeline.configure({"timeZone": ZONE})
    pipeline.run_once()
    kafka.create_topic(topic, 3)
    canal = Canal(tmp_path / "shop", source, kafka, topic)
    canal.configure({f"canal.mq.{name}": value for name, value in options.items()})
    if gtids:
        canal.follow_gtids()
    write(source)
    canal.run_once()
    pipeline.run_once()

    theirs, ours = (messages(kafka.read(name), flat) for name in (topic, pipeline.name))
    assert len(ours) > 20
    ignored = ["es", "id", "ts"]
    if VERSION in ("mariadb", "9") and not gtids:
        ignored.append("gtid")  # These have GTIDs by default, and Canal was not told to send them.
    found = []
    for their, our in zip(theirs, ours, strict=True):
        assert list(their) == list(our)
        assert our["es"] % 1000 == 0
        assert 0 <= our["es"] - their["es"] < 1000 * PATIENCE
        their_fields, our_fields = flattened(their), flattened(our)
        assert set(their_fields) == set(our_fields)
        found += [
            (our["table"], name, value, our_fields[name])
            for name, value in their_fields.items()
            if name not in ignored and value != our_fields[name]
        ]
    assert found == [("different", f"data.c{i}", *case[2:]) for i, case in enumerate(DIFFERENT)]
    assert differences(pipeline, "pair") == (0, 0, 0)
    assert differences(pipeline, "t") == (0, 0, 0)


@pytest.mark.parametrize("gtids", [False, True], ids=["position", "gtids"])
def test_the_pipeline_goes_on_where_canal_stopped(
    source: MysqlDatabase, make_pipeline: MakePipeline, tmp_path: Path, gtids: bool
) -> None:
    source.create_table()
    pipeline = make_pipeline(source)
    pipeline.kafka.create_topic(pipeline.name)
    canal = Canal(tmp_path / "shop", source, pipeline.kafka, pipeline.name)
    if gtids:
        canal.follow_gtids()
    source.insert(1, 2)
    canal.run_once()
    source.insert(3, 4)
    assert ("gtid" in take_over(pipeline, canal)) == gtids
    pipeline.run_once()
    records = pipeline.kafka.read(pipeline.name)
    assert [(r.row["id"], bool(r.headers)) for r in records] == [
        ("1", False),
        ("2", False),
        ("3", True),
        ("4", True),
    ]
    if gtids:
        ends = [int(record.value["gtid"].rpartition("-")[2]) for record in records]
        assert ends == list(range(ends[0], ends[0] + 4))


@pytest.mark.parametrize(("event", "sent"), [("BEGIN", ["1", "2"]), ("COMMIT", ["2"])])
def test_a_transaction_that_canal_had_only_begun_is_sent(
    db: MysqlDatabase, pipeline: MysqlPipeline, tmp_path: Path, event: str, sent: list[str]
) -> None:
    db.create_table()
    canal = Canal(tmp_path / "shop", db, pipeline.kafka, pipeline.topic())
    file, start = db.binlog_end()
    db.insert(1, 2)
    events = db.rows(f"SHOW BINLOG EVENTS IN '{file}' FROM {start}")
    position = next(row[1] for row in events if row[-1].startswith(event))
    cursor = {"postion": {"journalName": file, "position": position}}
    canal.meta.write_text(json.dumps({"clientDatas": [{"cursor": cursor}]}))
    take_over(pipeline, canal)
    pipeline.run_once()
    assert [record.row["id"] for record in pipeline.records()] == sent

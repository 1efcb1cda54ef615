"""Every type, from SQL literal to Canal string, in each encoding and compatibility mode."""

import re
from collections.abc import Callable

import pytest

from harness.copies import differences
from harness.database import Database
from harness.kafka import Record
from harness.pipeline import Pipeline
from harness.source import Source
from harness.type_cases import EVERYWHERE, MODES, OPENGAUSS, POSTGRES, Case, create_typed_table

MakePipeline = Callable[[Database], Pipeline]


def without_times(record: Record) -> bytes:
    return re.sub(rb'"(es|id|ts)":\d+,', b"", record.raw_value or b"")


def check_types(db: Database, pipeline: Pipeline, cases: list[Case]) -> None:
    """One column for each value, in one row; then a row of NULLs, a copy of both, and a delete."""
    columns = create_typed_table(db, cases)
    worker = pipeline.start()
    db.execute(f"INSERT INTO t VALUES (1, {', '.join(sql for _, sql, _ in columns.values())})")
    db.execute("INSERT INTO t (id) VALUES (2)")
    worker.stop()
    pipeline.configure({"request": {"id": "1", "action": "Snapshot"}})
    pipeline.start().wait_for_log("finished reading")
    pipeline.catch_up()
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

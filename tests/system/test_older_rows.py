"""Rows that are read after the labels, types, keys or constraints of their time have changed."""

import pytest

from harness.copies import streamed
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline

pytestmark = ANY_DIALECT


def columns_v(pipeline: Pipeline, table: str = "t") -> list[tuple[str, str | None]]:
    return [(r.value["mysqlType"]["v"], r.row["v"]) for r in streamed(pipeline, table)]


def keys(pipeline: Pipeline, table: str) -> list[object]:
    return [record.key for record in streamed(pipeline, table)]


def write_across_renames_of_a_label(db: Database, pipeline: Pipeline) -> str:
    """The worker has seen the first label and the last. Returns its log."""
    db.execute("CREATE TYPE mood AS ENUM ('sad', 'ok')")
    db.create_table("t", "id int PRIMARY KEY, v mood")
    pipeline.run_once()
    db.execute(
        "INSERT INTO t VALUES (1, 'ok')",
        "ALTER TYPE mood RENAME VALUE 'ok' TO 'brief'",
        "INSERT INTO t VALUES (2, 'brief')",
        "ALTER TYPE mood RENAME VALUE 'brief' TO 'fine'",
        "INSERT INTO t VALUES (3, 'fine')",
    )
    return pipeline.run_once().log


def test_a_renamed_label_keeps_its_number(db: Database, pipeline: Pipeline) -> None:
    assert "LabelUnknown" in write_across_renames_of_a_label(db, pipeline)
    assert columns_v(pipeline) == [
        ("enum('sad','ok')", "2"),
        ("longtext", "brief"),
        ("enum('sad','fine')", "2"),
    ]


@pytest.mark.parametrize("format_", ["debezium", "wal2json"])
def test_a_renamed_label_is_sent_as_it_was(db: Database, pipeline: Pipeline, format_: str) -> None:
    pipeline.configure({"kafka.format": format_})
    write_across_renames_of_a_label(db, pipeline)
    for label, record in zip(["ok", "brief", "fine"], streamed(pipeline), strict=True):
        assert f'"{label}"'.encode() in (record.raw_value or b"")


def test_a_dropped_type_still_gives_its_rows_their_form(db: Database, pipeline: Pipeline) -> None:
    types = {"mood": ("TYPE", "ENUM ('sad', 'ok')", "'ok'", ("enum('sad','ok')", "2"))}
    if not db.is_opengauss:
        types["flag"] = ("DOMAIN", "boolean", "true", ("tinyint(1)", "1"))
    for name, (kind, definition, _, _) in types.items():
        db.execute(f"CREATE {kind} {name} AS {definition}")
        db.create_table(f"of_{name}", f"id int PRIMARY KEY, v {name}")
    pipeline.run_once()
    for name, (kind, _, value, _) in types.items():
        db.execute(f"INSERT INTO of_{name} VALUES (1, {value})", f"DROP {kind} {name} CASCADE")
    pipeline.run_once()
    for name, (_, _, _, expected) in types.items():
        assert columns_v(pipeline, f"of_{name}") == [expected]


def test_a_row_has_the_key_of_its_time(db: Database, pipeline: Pipeline) -> None:
    db.create_table("moved", "a int PRIMARY KEY, b int")
    db.create_table("added", "a int, b int")
    db.create_table("renamed", "a int PRIMARY KEY, b int")
    db.create_table("dropped", "a int PRIMARY KEY, b int")
    pipeline.run_once()
    db.execute(
        "INSERT INTO moved VALUES (1, NULL), (2, 7), (3, 7)",
        "DELETE FROM moved WHERE a <> 2",
        "ALTER TABLE moved DROP CONSTRAINT moved_pkey",
        "ALTER TABLE moved ADD PRIMARY KEY (b)",
        "INSERT INTO moved VALUES (2, 8)",
        "INSERT INTO added VALUES (NULL, 1)",
        "UPDATE added SET a = 1",
        "ALTER TABLE added ADD PRIMARY KEY (a)",
        "INSERT INTO added VALUES (2, 2)",
        "ALTER TABLE renamed RENAME a TO brief",
        "INSERT INTO renamed VALUES (1, 1)",
        "ALTER TABLE renamed RENAME brief TO c",
        "INSERT INTO renamed VALUES (2, 2)",
        "INSERT INTO dropped VALUES (1, 1)",
        "ALTER TABLE dropped DROP CONSTRAINT dropped_pkey",
        "ALTER TABLE dropped ALTER a DROP NOT NULL",
        "INSERT INTO dropped VALUES (NULL, 2)",
    )
    pipeline.run_once()
    assert keys(pipeline, "moved") == [*({"a": a} for a in "12313"), {"b": "8"}]
    assert keys(pipeline, "added") == [None, None, {"a": "2"}]
    assert keys(pipeline, "renamed") == [{"brief": "1"}, {"c": "2"}]
    assert keys(pipeline, "dropped") == [{"a": "1"}, None]


def test_a_null_from_before_not_null_fits_its_schema(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure({"kafka.format": "debezium", "kafka.debezium.schemas": True})
    pipeline.run_once()
    db.execute(
        "INSERT INTO t VALUES (1, NULL)",
        "UPDATE t SET v = 'a'",
        "ALTER TABLE t ALTER v SET NOT NULL",
        "INSERT INTO t VALUES (2, 'b')",
    )
    pipeline.run_once()
    rows = [record.value["schema"]["fields"][1]["fields"] for record in pipeline.records()]
    assert [v["optional"] for _, v in rows] == [True, True, False]

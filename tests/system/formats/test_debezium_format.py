"""The Debezium format with copies, rules, verify and resyncs, on every kind of server."""

import pytest

from harness.copies import differences, fill
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_truncate
from harness.tampering import behind_the_stream, write_foreign

pytestmark = ANY_DIALECT

COLUMNS = (
    "id numeric(6,2) PRIMARY KEY, v text NOT NULL DEFAULT 'none', n numeric, at timestamptz,"
    " tags text[], p point, unknown box, b bytea, i interval, f float8"
)
REST = "0.50, '2024-03-01 16:00:00.5+08', '{a,\"b c\",NULL}', '(1,2)', '(1,1),(0,0)', 'a', '1 day'"


def use_debezium(pipeline: Pipeline, **options: object) -> None:
    pipeline.configure(
        {"snapshot.mode": "Initial", "kafka.format": "debezium", "kafka.debezium": options}
    )


def operations(pipeline: Pipeline) -> list[str | None]:
    """None stands for a tombstone."""
    values = [record.value for record in pipeline.records()]
    return [value and value.get("payload", value)["op"] for value in values]


@pytest.mark.parametrize("schemas", [False, True])
def test_verify_finds_a_gap_and_a_resync_repairs_it(
    db: Database, pipeline: Pipeline, schemas: bool
) -> None:
    db.create_table("t", COLUMNS)
    db.execute(f"INSERT INTO t SELECT g, '中', {REST}, 'NaN' FROM generate_series(1, 5) g")
    use_debezium(
        pipeline,
        schemas=schemas,
        transactionMetadata=schemas,
        decimalHandlingMode="precise",
        includeUnknownDatatypes=False,
    )
    pipeline.run_once()
    db.execute("UPDATE t SET id = 6 WHERE id = 5")
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 0)
    with behind_the_stream(pipeline):
        db.execute(
            "INSERT INTO t (id) VALUES (0.5)",
            "UPDATE t SET tags = '{}' WHERE id = 2",
            "DELETE FROM t WHERE id = 4",
        )
    write_foreign(pipeline, b"not JSON")
    assert differences(pipeline) == (1, 1, 1)

    pipeline.configure({"request": {"id": "1", "action": "Resync"}})
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 0)
    records = pipeline.kafka.read(pipeline.topic())
    ours = sorted((r for r in records if r.headers), key=lambda record: record.position)
    copied, repairs = ours[:5], ours[8:]
    events = {r.value.get("payload", r.value)["op"]: r for r in repairs if r.value}
    assert (sorted(events), len(repairs)) == (["c", "d", "u"], 4)
    assert (events["u"].raw_key, events["d"].raw_key) == (copied[1].raw_key, copied[3].raw_key)
    update = events["u"].value.get("payload", events["u"].value)
    assert update["after"] == {
        "id": "AMg=",
        "v": "中",
        "n": {"scale": 1, "value": "BQ=="},
        "at": "2024-03-01T08:00:00.500000Z",
        "tags": [],
        "p": {"x": 1.0, "y": 2.0, "wkb": "AQEAAAAAAAAAAADwPwAAAAAAAABA", "srid": None},
        "b": "YQ==",
        "i": 86_400_000_000,
        "f": "NaN",
    }
    assert update["before"] == update["after"] | {"tags": ["a", "b c", None]}
    assert "leave out the column unknown of public.t" in pipeline.runs[-1].log


def test_verify_reads_past_placeholders_and_truncates(db: Database, pipeline: Pipeline) -> None:
    needs_truncate(db)
    db.create_table("t", "id int PRIMARY KEY, big text, n int NOT NULL DEFAULT 7", full=False)
    db.execute("ALTER TABLE t ALTER COLUMN big SET STORAGE EXTERNAL")
    db.insert(9)
    use_debezium(pipeline, truncate=True)
    pipeline.configure({"tables.replicaIdentity": "KeyOnly"})
    pipeline.run_once()
    db.execute(
        "TRUNCATE t",
        "INSERT INTO t VALUES (1, repeat('x', 20000), 1), (2, '', 2)",
        "UPDATE t SET n = 3 WHERE id = 1",
        "DELETE FROM t WHERE id = 2",
    )
    pipeline.run_once()
    assert operations(pipeline) == ["r", "t", "c", "c", "u", "d", None]
    update, deletion = (record.value for record in pipeline.records()[-3:-1])
    assert update["before"] is None
    # openGauss logs the large value again.
    big = "x" * 20000 if db.is_opengauss else "__debezium_unavailable_value"
    assert update["after"] == {"id": 1, "big": big, "n": 3}
    assert deletion["before"] == {"id": 2, "big": None, "n": 7}
    assert differences(pipeline) == (0, 0, 0)


def test_a_copy_marks_its_ends(db: Database, pipeline: Pipeline) -> None:
    for table in ("t", "u"):
        db.create_table(table)
        fill(db, 3, table)
    use_debezium(pipeline)
    pipeline.run_once()
    records = sorted(pipeline.records() + pipeline.records("u"), key=lambda r: r.position)
    assert [record.value["source"]["snapshot"] for record in records] == [
        *("first", "true", "last_in_data_collection"),
        *("first_in_data_collection", "true", "last"),
    ]


def test_a_schema_shows_nothing_of_a_masked_column(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id serial PRIMARY KEY, pin int NOT NULL DEFAULT 424242")
    db.insert(1)
    use_debezium(pipeline, schemas=True)
    pipeline.configure({"tables.rules": [{"match": "public.t", "maskColumns": {"pin": "Redact"}}]})
    pipeline.run_once()
    (record,) = pipeline.records()
    assert record.value["schema"]["fields"][1]["fields"] == [
        {"type": "int32", "optional": False, "default": 0, "field": "id"},
        {"type": "string", "optional": True, "field": "pin"},
    ]
    assert record.value["payload"]["after"] == {"id": 1, "pin": "***"}

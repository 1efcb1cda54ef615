"""Publications, ours and other people's: they harm no write, and hide nothing in silence."""

import time

import pytest

from harness.database import Database
from harness.fixes import carry_out, check, fixes_of, reasons
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import assert_writable, needs_postgres, needs_truncate, use_publication

pytestmark = ANY_DIALECT

WITH_STORED = "id int PRIMARY KEY, v text, g int GENERATED ALWAYS AS (id * 2) STORED"
ROOT = (
    "CREATE TABLE t (id int PRIMARY KEY, v text, w int) PARTITION BY RANGE (id);"
    "CREATE TABLE leaf PARTITION OF t DEFAULT"
)
VIA_ROOT = "WITH (publish_via_partition_root)"


def warnings_of(pipeline: Pipeline) -> str:
    return " ".join(item["message"] for item in check(pipeline) if item["outcome"] == "warning")


@pytest.mark.parametrize(
    ("version", "table", "publication"),
    [
        (15, "CREATE TABLE t (id int PRIMARY KEY, v text, w int)", "TABLE t (id, v)"),
        (15, "CREATE TABLE t (id int PRIMARY KEY, v text)", "TABLE t (id, v)"),
        (15, ROOT, f"TABLE t (id, v) {VIA_ROOT}"),
        (15, ROOT, "TABLE leaf (id, v)"),
        (18, f"CREATE TABLE t ({WITH_STORED})", "ALL TABLES"),
        (18, f"CREATE TABLE t ({WITH_STORED})", "TABLES IN SCHEMA public"),
    ],
    ids=["list", "whole list", "root's list", "partition's list", "all tables", "schema"],
)
def test_full_is_refused_where_it_would_make_updates_fail(
    db: Database, pipeline: Pipeline, version: int, table: str, publication: str
) -> None:
    needs_postgres(db, version)
    db.execute(table, f"CREATE PUBLICATION other FOR {publication}")
    checks = check(pipeline)
    assert reasons(checks) == {"table public.t": "PublicationConflict"}
    assert not fixes_of(checks, "sql")
    pipeline.configure({"tables.replicaIdentity": "SetFull"})
    text = pipeline.spawn().fails_with("PublicationConflict")
    assert "publication other" in text
    assert "KeyOnly" in text
    assert_writable(db)
    pipeline.configure({"tables.replicaIdentity": "KeyOnly"})
    pipeline.run_once()
    assert_writable(db)


def test_a_publication_from_before_18_is_repaired(db: Database, pipeline: Pipeline) -> None:
    needs_postgres(db, 18)
    db.create_table("t", WITH_STORED)
    db.execute("CREATE PUBLICATION ours FOR TABLE t")
    pipeline.configure({"source.publication.name": "ours"})
    pipeline.start()
    assert_writable(db)
    assert pipeline.records()[0].row["g"] == "-2"


def test_updates_are_not_advised_under_a_filter_that_forbids_them(
    db: Database, pipeline: Pipeline
) -> None:
    needs_postgres(db, 15)
    db.create_table(full=False)
    use_publication(pipeline, "TABLE t WHERE (v <> '') WITH (publish = 'insert')")
    pipeline.configure({"tables.replicaIdentity": "KeyOnly"})
    checks = check(pipeline)
    assert reasons(checks) == {"publication": "PublicationMismatch"}
    carry_out(fixes_of(checks, "sql"), pipeline)
    assert_writable(db)


def test_a_publication_without_truncate(db: Database, pipeline: Pipeline) -> None:
    needs_truncate(db)
    db.create_table()
    use_publication(pipeline, "TABLE t WITH (publish = 'insert, update, delete')")
    assert "TRUNCATE" in pipeline.spawn().fails_with("PublicationMismatch")
    carry_out(fixes_of(check(pipeline), "sql"), pipeline)
    pipeline.start()
    db.execute("TRUNCATE t")
    assert [record.value["type"] for record in pipeline.records()] == ["TRUNCATE"]


@pytest.mark.parametrize("tables", ["TABLE t, leaf", "ALL TABLES"])
def test_a_partition_that_comes_as_its_root_is_refused(
    db: Database, pipeline: Pipeline, tables: str
) -> None:
    needs_postgres(db, 13)
    db.execute(ROOT, "ALTER TABLE leaf REPLICA IDENTITY FULL")
    use_publication(pipeline, f"{tables} {VIA_ROOT}")
    pipeline.configure({"tables.include": ["public.leaf"]})
    assert "Include public.t instead" in pipeline.spawn().fails_with("TableRefused")


def test_a_generated_column_is_sent_or_named(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int, g int GENERATED ALWAYS AS (id * 2) STORED, PRIMARY KEY (id, g)")
    worker = pipeline.start()
    db.insert(1)
    (record,) = pipeline.records()
    if record.key == {"id": "1", "g": "2"}:
        assert "without g" not in warnings_of(pipeline) + worker.log
        return
    for text in (warnings_of(pipeline), worker.log):
        assert "public.t is sent without g" in text
        assert "lack the primary key" in text


def test_what_a_column_list_leaves_out_is_named(db: Database, pipeline: Pipeline) -> None:
    needs_postgres(db, 15)
    db.create_table(full=False)
    use_publication(pipeline, "TABLE t (id)")
    pipeline.configure({"tables.replicaIdentity": "KeyOnly"})
    assert "public.t is sent without v" in pipeline.run_once().log
    pipeline.configure({"tables.rules": [{"match": "public.t", "columns": ["id"]}]})
    assert "without" not in warnings_of(pipeline)


def test_a_table_that_inherits_is_named(db: Database, pipeline: Pipeline) -> None:
    needs_postgres(db, 12)
    db.create_table()
    db.execute("CREATE TABLE heir () INHERITS (t)")
    pipeline.configure({"tables.include": ["public.t"]})
    assert "public.heir is left out" in warnings_of(pipeline)
    assert "public.heir is left out" in pipeline.run_once().log


def test_a_locked_table_does_not_hold_up_the_poll_of_a_publication(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    db.create_table("locked")
    use_publication(pipeline, "ALL TABLES")
    pipeline.configure({"tables.include": ["public.t"]})
    with db.another_session() as other:
        other.execute("BEGIN", "LOCK TABLE locked")
        assert not reasons(check(pipeline))


@pytest.mark.parametrize("publisher", ["pipeline", "dba"])
def test_a_new_table_is_left_alone_at_first(
    db: Database, pipeline: Pipeline, publisher: str
) -> None:
    """A job that drops it at once would otherwise wait for the lock of the copy."""
    db.create_table()
    if publisher == "dba":
        use_publication(pipeline, "ALL TABLES")
    worker = pipeline.start()
    before = time.monotonic()
    db.create_table("later")
    db.insert(1, table="later")
    worker.wait_for_log("finished reading public.later")
    assert time.monotonic() - before >= 1.5
    assert pipeline.ids("later") == [1]

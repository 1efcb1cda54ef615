"""The DBA's setup script asks for little, runs to its end, and never harms the application."""

import secrets
from dataclasses import replace

import psycopg
import pytest

from harness.database import Database, quote
from harness.fixes import carry_out, check, fixes_of, reasons, setup_requests
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import assert_writable, needs_postgres
from harness.source import PostgresSource, Source

pytestmark = ANY_DIALECT


def run_setup_script(source: Source, pipeline: Pipeline) -> list[str]:
    """For a new role, in a session of the DBA's own. Returns the server's warnings."""
    user, password = f"vastcdc_test_{secrets.token_hex(5)}", f"Pw@1{secrets.token_hex(8)}"
    pipeline.connect_to(replace(source.endpoint, user=user, password=password))
    requests = setup_requests(pipeline)
    source.remove_later(user)
    warnings: list[str] = []
    with psycopg.connect(pipeline.database.conninfo, autocommit=True) as dba:
        dba.add_notice_handler(lambda notice: warnings.append(notice.message_primary or ""))
        dba.execute("SELECT set_config(name, '', false) FROM pg_settings WHERE name ~ 'n.sql_mode'")
        for fix in fixes_of(requests, "sql"):
            if "ALTER SYSTEM" not in fix["text"]:
                dba.execute(fix["text"].replace("<PASSWORD IN SINGLE QUOTES>", f"'{password}'"))
    if isinstance(source, PostgresSource):
        source.admit([fix["text"] for fix in fixes_of(requests, "pg_hba")])
    return warnings


def test_the_default_setup_script_lets_the_role_only_read(
    source: Source, db: Database, pipeline: Pipeline
) -> None:
    odd = "two\nlines\\"
    db.create_table(full=False)
    db.create_table(quote(odd), full=False)
    pipeline.configure(
        {"tables.include": ["public.t*", f"public.{quote(odd)}"], "snapshot.mode": "Initial"}
    )
    assert any("drop" in request["text"] for request in setup_requests(pipeline)), "the other way"
    run_setup_script(source, pipeline)
    user = pipeline.spec["source"]["user"]
    rights = (
        f"SELECT pg_has_role('{user}', relowner, 'USAGE')"
        f" OR has_database_privilege('{user}', current_database(), 'CREATE')"
        " FROM pg_class WHERE relname = 't'"
    )
    assert not db.value(rights)
    assert db.published_tables() == {"public.t", f"public.{odd}"}
    assert not reasons(check(pipeline))

    worker = pipeline.start()
    db.create_table("t2")
    worker.wait_for_log("is not in the publication")
    carry_out(fixes_of(setup_requests(pipeline), "sql")[-1:], pipeline)
    db.insert(1, table="t2")
    worker.wait_for_log("finished reading public.t2")
    assert pipeline.ids("t2") == [1]
    worker.stop()
    db.wait_until_slots_are_free()
    pipeline.spawn(command="drop").succeeds()
    assert (db.slots(), len(db.publications())) == ([], 1)


def test_tables_that_cannot_be_streamed_are_named(
    source: Source, db: Database, pipeline: Pipeline
) -> None:
    db.create_table(full=False)
    db.execute("CREATE UNLOGGED TABLE unlogged_one (id int)")
    if db.is_opengauss:
        db.execute("CREATE TABLE by_column (id int) WITH (orientation = column)")
        db.execute("CREATE GLOBAL TEMPORARY TABLE scratch (id int)")
        unfit = {"unlogged_one", "by_column", "scratch"}
    else:
        db.execute("CREATE TABLE keyless_root (id int) PARTITION BY LIST (id)")
        unfit = {"unlogged_one", "keyless_root"}
    named = {
        text.split()[0] for text in run_setup_script(source, pipeline) if "is left out" in text
    }
    assert named == {f"public.{table}" for table in unfit}
    assert db.published_tables() == {"public.t"}
    messages = " ".join(item["message"] for item in check(pipeline) if item["outcome"] != "ok")
    assert all(f"public.{table} is" in messages for table in unfit)


@pytest.mark.parametrize(
    ("version", "column", "publication"),
    [
        (15, "w int", "TABLE t (id, v)"),
        (18, "g int GENERATED ALWAYS AS (id) STORED", "TABLES IN SCHEMA public"),
        (18, "g int GENERATED ALWAYS AS (id) VIRTUAL", "TABLE fit"),
    ],
    ids=["column list", "stored", "virtual"],
)
def test_a_table_whose_updates_would_fail_is_passed_over(
    source: Source, db: Database, pipeline: Pipeline, version: int, column: str, publication: str
) -> None:
    needs_postgres(db, version)
    db.create_table("t", f"id int PRIMARY KEY, v text, {column}", full=False)
    db.create_table("fit", full=False)
    db.execute(f"CREATE PUBLICATION other FOR {publication}")
    (warning,) = run_setup_script(source, pipeline)
    assert warning.startswith("public.t is left out")
    assert_writable(db)
    assert db.replica_identity("fit") == "f"

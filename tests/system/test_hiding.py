"""What a rule hides stays hidden, whatever is renamed or copied."""

import hashlib
import json

import pytest

from harness.copies import differences, verify
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_rows_after_ddl

pytestmark = ANY_DIALECT

COLUMNS = "id int PRIMARY KEY, tel text, note text"
WHILE = pytest.mark.parametrize("running", [True, False], ids=["streaming", "stopped"])


def mask(pipeline: Pipeline, *columns: str) -> None:
    rule = {"match": "public.users", "maskColumns": dict.fromkeys(columns, "Redact")}
    pipeline.configure({"tables.rules": [rule], "snapshot.mode": "Initial"})


def begin(pipeline: Pipeline, running: bool) -> None:
    pipeline.database.create_table("users", COLUMNS)
    pipeline.database.execute("INSERT INTO users VALUES (1, 'private', 'a')")
    mask(pipeline, "tel")
    pipeline.run_once()
    if running:
        pipeline.start()


def settle(pipeline: Pipeline) -> None:
    """Ends with a worker that has seen today's tables, and delivered all."""
    if pipeline.runs[-1].running:
        pipeline.catch_up()
        pipeline.runs[-1].stop()
        pipeline.database.wait_until_slots_are_free()
    pipeline.run_once()
    everything = [record for topic in pipeline.topics() for record in pipeline.kafka.read(topic)]
    assert "private" not in repr(everything)


@WHILE
def test_a_swap_by_rename(db: Database, pipeline: Pipeline, running: bool) -> None:
    begin(pipeline, running)
    db.create_table("users_new", COLUMNS)
    db.execute("INSERT INTO users_new SELECT * FROM users")
    if running:
        pipeline.runs[-1].wait_for_log("RuleMissing: public.users_new")
    db.execute(
        "INSERT INTO users_new VALUES (2, 'private', 'b')",
        "ALTER TABLE users RENAME TO users_old; ALTER TABLE users_new RENAME TO users",
        "INSERT INTO users VALUES (3, 'private', 'c')",
        "INSERT INTO users_old VALUES (4, 'private', 'd')",
    )
    settle(pipeline)
    assert set(pipeline.ids("users")) == {1, 2, 3}
    assert set(pipeline.ids("users_old")) == {1, 4}
    assert differences(pipeline, "users_old") == (0, 0, 0)


def test_a_later_table_waits_for_its_rule_while_the_rest_streams(
    db: Database, pipeline: Pipeline
) -> None:
    begin(pipeline, running=True)
    db.create_table("backup", COLUMNS)
    db.create_table("plain")
    db.execute("INSERT INTO backup SELECT * FROM users", "INSERT INTO plain VALUES (1, 'a')")
    pipeline.runs[-1].wait_for_log("RuleMissing: public.backup")
    db.execute("ALTER TABLE backup RENAME COLUMN tel TO other", "UPDATE backup SET note = 'b'")
    settle(pipeline)
    assert pipeline.ids("plain") == [1]
    status, output = verify(pipeline)
    assert (status, "public.backup" in output) == (1, True)
    pipeline.spec["tables"]["rules"].append({"match": "public.backup", "dropColumns": ["other"]})
    pipeline.configure({})
    settle(pipeline)
    assert [record.row for record in pipeline.records("backup")] == [{"id": "1", "note": "b"}]


@pytest.mark.only("postgres", reason="only an administrator may publish all tables")
def test_a_copy_that_is_dropped_before_it_is_noticed(db: Database, pipeline: Pipeline) -> None:
    db.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    pipeline.configure({"source.publication": {"name": "everything", "manage": False}})
    begin(pipeline, running=False)
    db.execute("CREATE TABLE scratch AS SELECT * FROM users", "DROP TABLE scratch")
    settle(pipeline)
    assert "RuleMissing: public.scratch" in pipeline.runs[-1].log


@pytest.mark.parametrize(
    "names", [None, ["tel"], ["phone"], ["tel", "phone"]], ids=["streaming", "old", "new", "both"]
)
def test_a_column_that_is_renamed_among_rows(
    db: Database, pipeline: Pipeline, names: list[str] | None
) -> None:
    needs_rows_after_ddl(db)
    begin(pipeline, running=names is None)
    db.execute(
        "UPDATE users SET tel = 'private 2'; ALTER TABLE users RENAME COLUMN tel TO phone;"
        " UPDATE users SET phone = 'private 3'"
    )
    if names:
        mask(pipeline, *names)
    settle(pipeline)
    assert [record.row for record in pipeline.records("users")[1:]] == [
        {"id": "1", "tel": "***", "note": "a"},
        {"id": "1", "phone": "***", "note": "a"},
        {"id": "1", "phone": "***", "note": "a"},  # The repair, which names the new column.
    ]
    pipeline.spawn(command="check").succeeds()


def test_dropping_a_hidden_column_stops_nothing(db: Database, pipeline: Pipeline) -> None:
    begin(pipeline, running=False)
    db.execute(
        "UPDATE users SET tel = 'private 2'",
        "ALTER TABLE users DROP COLUMN tel, ADD COLUMN added text",
        "UPDATE users SET added = 'b'",
    )
    settle(pipeline)
    assert pipeline.records("users")[-1].row == {"id": "1", "note": "a", "added": "b"}


@pytest.mark.parametrize("version", [1, 2])
def test_a_rename_before_any_name_was_stored(
    db: Database, pipeline: Pipeline, version: int
) -> None:
    begin(pipeline, running=False)
    checkpoint = pipeline.checkpoint()
    del checkpoint["progress"]["names"]
    if version == 1:
        del checkpoint["definitions"]
        tables = checkpoint["progress"]["tables"]
        for table, fingerprint in tables.items():
            entry = f'{fingerprint[2] - 1} "public"."users"'
            tables[table] = [int(hashlib.sha256(entry.encode()).hexdigest()[:8], 16)]
    pipeline.checkpoint_file.write_text(json.dumps(checkpoint))
    db.execute("ALTER TABLE users RENAME TO customers")
    assert "public.customers" in pipeline.spawn().fails_with("RuleUnused")


def test_a_table_that_came_while_the_publication_was_gone(db: Database, pipeline: Pipeline) -> None:
    pipeline.configure({"source.slot.onLoss": "Resync"})
    begin(pipeline, running=False)
    db.execute(f"DROP PUBLICATION {db.slot().name}")
    db.create_table("backup", COLUMNS)
    db.execute("INSERT INTO backup SELECT * FROM users")
    settle(pipeline)
    assert "RuleMissing: public.backup" in pipeline.runs[-1].log

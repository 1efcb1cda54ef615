"""An edit of a publication that could have hidden a change makes its tables be copied again."""

import pytest

from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_postgres, use_publication

pytestmark = ANY_DIALECT

ALTER = "ALTER PUBLICATION theirs"
SCHEMA = "TABLES IN SCHEMA public"
INSERT = "INSERT INTO t VALUES (1)"

# The least version of PostgreSQL, the publication, and what happens while the worker is stopped.
EDITS = {
    "operations": (
        None,
        "TABLE t",
        [
            f"{ALTER} SET (publish = 'update')",
            INSERT,
            f"{ALTER} SET (publish = 'insert, update, delete, truncate')",
        ],
    ),
    "schema entry": (15, SCHEMA, [f"{ALTER} DROP {SCHEMA}", INSERT, f"{ALTER} ADD {SCHEMA}"]),
    "moved": (
        15,
        SCHEMA,
        [
            "CREATE SCHEMA away; ALTER TABLE t SET SCHEMA away",
            "INSERT INTO away.t VALUES (1)",
            "ALTER TABLE away.t SET SCHEMA public",
        ],
    ),
    "row filter": (
        15,
        "TABLE t",
        [f"{ALTER} SET TABLE t WHERE (id > 1)", INSERT, f"{ALTER} SET TABLE t"],
    ),
    "made again": (
        18,
        "ALL TABLES",
        ["DROP PUBLICATION theirs", INSERT, "CREATE PUBLICATION theirs FOR ALL TABLES"],
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_that_was_undone(db: Database, pipeline: Pipeline, edit: str) -> None:
    version, definition, statements = EDITS[edit]
    if version:
        needs_postgres(db, version)
    if db.is_opengauss_before_6:
        statements = [statement.replace(", truncate", "") for statement in statements]
    db.create_table()
    use_publication(pipeline, definition)
    pipeline.run_once()
    db.execute(*statements)
    assert "TableRepublished" in pipeline.run_once().log
    assert pipeline.ids() == [1]


@pytest.mark.parametrize(
    ("leave", "come_back"),
    [
        (f"{ALTER} DROP TABLE root", f"{ALTER} ADD TABLE root"),
        ("ALTER TABLE root DETACH PARTITION t", "ALTER TABLE root ATTACH PARTITION t DEFAULT"),
    ],
    ids=["root's entry", "detached"],
)
def test_a_partition_that_is_published_through_its_root(
    db: Database, pipeline: Pipeline, leave: str, come_back: str
) -> None:
    needs_postgres(db, 13)
    db.execute(
        "CREATE TABLE root (id int PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE t PARTITION OF root DEFAULT; ALTER TABLE t REPLICA IDENTITY FULL",
    )
    use_publication(pipeline, "TABLE root")
    pipeline.configure({"tables.include": ["public.t"]})
    pipeline.run_once()
    db.execute(leave, INSERT, come_back)
    pipeline.run_once()
    assert pipeline.ids() == [1]


def test_routine_work_is_no_edit(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.execute("CREATE SCHEMA elsewhere")
    db.create_table("elsewhere.u")
    use_publication(pipeline, "TABLE t" if db.is_opengauss or db.is_postgres_before(15) else SCHEMA)
    pipeline.run_once()
    db.execute(f"{ALTER} ADD TABLE elsewhere.u", "CREATE INDEX by_v ON t (v)", "ANALYZE t")
    db.execute("GRANT SELECT ON t TO PUBLIC", "VACUUM (FREEZE) pg_publication")
    assert "TableRepublished" not in pipeline.run_once().log

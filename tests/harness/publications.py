"""What the tests of publications share."""

import pytest

from harness.database import Database
from harness.pipeline import Pipeline


def needs_postgres(db: Database, version: int) -> None:
    if db.is_opengauss or db.is_postgres_before(version):
        pytest.skip(f"needs the publications or slots of PostgreSQL {version}")


def needs_partitions(db: Database) -> None:
    if db.is_postgres_before(13):
        pytest.skip("PostgreSQL 12 cannot publish a partitioned table")


def needs_truncate(db: Database) -> None:
    if db.is_opengauss_before_6:
        pytest.skip("before 6.0, openGauss sends no TRUNCATE")


def needs_rows_after_ddl(db: Database) -> None:
    if db.is_opengauss_before_6:
        pytest.skip("before 6.0, openGauss does not stream the rows that follow DDL")


def assert_writable(db: Database, table: str = "t") -> None:
    """The server refuses these only once they reach a table or partition, so there is a row."""
    db.insert(-1, table=table)
    db.execute(f"UPDATE {table} SET v = 'new' WHERE id = -1", f"DELETE FROM {table} WHERE id = -1")


def use_publication(pipeline: Pipeline, definition: str) -> None:
    """Has a DBA make the publication `theirs`."""
    pipeline.database.execute(f"CREATE PUBLICATION theirs FOR {definition}")
    pipeline.configure({"source.publication": {"name": "theirs", "manage": False}})

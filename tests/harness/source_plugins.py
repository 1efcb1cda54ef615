"""The manifest's fields for each source plugin other than pgoutput."""

import os

import pytest

from harness.database import Database

PLUGINS: dict[str, dict[str, object]] = {
    "wal2json": {"source.plugin": "wal2json"},
    "mppdb": {"source.plugin": "mppdb_decoding"},
}


def has_plugin(db: Database, name: str) -> bool:
    # tests/env/postgres installs it for its usual server, so its absence there is a failure.
    others = {"VASTCDC_TEST_SOURCE", "VASTCDC_TEST_POSTGRES", "VASTCDC_TEST_POSTGRES_BIN"}
    return (name == "wal2json" and not any(map(os.environ.get, others))) or db.has_plugin(name)


def needs_plugin(db: Database, name: str) -> None:
    if not has_plugin(db, name):
        pytest.skip(f"the server has no {name}")

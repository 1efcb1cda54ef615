"""The condition InSync, after DDL that changes rows without logging them."""

import pytest

from cluster.cdc import Cdc
from harness.database import Database

pytestmark = pytest.mark.only("postgres", "external", reason="one server is enough")


def add_a_column_with_a_default(db: Database, cdc: Cdc) -> None:
    db.insert(1)
    assert cdc.ids() == [1]
    cdc.wait_for_reason("NoDivergence", "InSync")
    db.execute("ALTER TABLE t ADD COLUMN added int DEFAULT 7")


def test_a_table_is_repaired_and_in_sync_again(db: Database, cdc: Cdc) -> None:
    cdc.start()
    add_a_column_with_a_default(db, cdc)
    assert "public.t" in cdc.wait_for_event("TableRepaired")
    cdc.wait_for_reason("NoDivergence", "InSync")
    assert cdc.condition("InSync")["status"] == "True"
    assert cdc.ids() == [1, 1]


def test_without_repairs_the_table_is_only_reported(db: Database, cdc: Cdc) -> None:
    cdc.start({"snapshot.repair": []})
    add_a_column_with_a_default(db, cdc)
    assert "public.t" in cdc.wait_for_reason("NotRepaired", "InSync")
    assert (cdc.condition("InSync")["status"], cdc.condition()["status"]) == ("False", "True")
    assert cdc.ids() == [1]

from collections.abc import Callable

import pytest

from harness.database import Database
from harness.pipeline import Pipeline
from harness.subscriptions import DEFINITION


@pytest.fixture
def pipeline(db: Database, make_pipeline: Callable[[Database], Pipeline]) -> Pipeline:
    """It copies the table t, whose rows 1 to 9 belong to the tenants 1, 2, 0, 1 and so on."""
    db.create_table("t", DEFINITION)
    db.execute("INSERT INTO t SELECT g, g % 3, 'v' FROM generate_series(1, 9) g")
    made = make_pipeline(db)
    made.configure({"snapshot.mode": None, "kafka.partitions": 1})
    return made

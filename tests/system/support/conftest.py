import pytest

from harness.database import Database
from harness.pipeline import Pipeline
from harness.subscriptions import DEFINITION


@pytest.fixture
def pipeline(db: Database, pipeline: Pipeline) -> Pipeline:
    """It copies the table t, whose rows 1 to 3 belong to the tenants of the same numbers."""
    db.create_table("t", DEFINITION)
    db.execute("INSERT INTO t SELECT g, g, 'v' FROM generate_series(1, 3) g")
    pipeline.configure({"snapshot.mode": None, "kafka.partitions": 3})
    return pipeline

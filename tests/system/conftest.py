"""Starting points that many system tests share. All have the table t(id, v)."""

import pytest

from harness.database import Database
from harness.pipeline import Pipeline
from harness.worker import Worker


@pytest.fixture
def worker(db: Database, pipeline: Pipeline) -> Worker:
    """A worker of `pipeline` that is streaming."""
    db.create_table()
    return pipeline.start()


@pytest.fixture
def stopped(db: Database, pipeline: Pipeline) -> Pipeline:
    """`pipeline` with a slot and a checkpoint, no worker, and the row 1 waiting to be delivered."""
    db.create_table()
    pipeline.run_once()
    db.insert(1)
    return pipeline


@pytest.fixture
def delivered(db: Database, pipeline: Pipeline) -> Pipeline:
    """`pipeline` with the row 1 delivered, and no worker."""
    db.create_table()
    worker = pipeline.start()
    db.insert(1)
    pipeline.catch_up()
    worker.stop()
    db.wait_until_slots_are_free()
    return pipeline

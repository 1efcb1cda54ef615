from collections.abc import Callable

import pytest

from harness.copies import fill
from harness.database import Database
from harness.pipeline import Pipeline


@pytest.fixture
def pipeline(db: Database, make_pipeline: Callable[[Database], Pipeline]) -> Pipeline:
    """With the default `snapshot.mode`, and only the tables whose names begin with t."""
    made = make_pipeline(db)
    made.configure({"snapshot.mode": None, "tables.include": ["public.t*"]})
    return made


@pytest.fixture
def copied(db: Database, pipeline: Pipeline) -> Pipeline:
    """The rows 1 to 3 of t are in Kafka, and no worker runs."""
    db.create_table()
    fill(db, 3)
    db.await_older_transactions()
    pipeline.run_once()
    return pipeline

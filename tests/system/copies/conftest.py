from collections.abc import Callable

import pytest

from harness.database import Database
from harness.pipeline import Pipeline


@pytest.fixture
def pipeline(db: Database, make_pipeline: Callable[[Database], Pipeline]) -> Pipeline:
    """With the default `snapshot.mode`."""
    made = make_pipeline(db)
    made.configure({"snapshot.mode": None})
    return made

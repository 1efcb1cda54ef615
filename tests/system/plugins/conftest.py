from collections.abc import Callable

import pytest

from harness.database import Database
from harness.pipeline import Pipeline
from harness.source_plugins import PLUGINS, needs_plugin


@pytest.fixture(params=PLUGINS)
def plugin(request: pytest.FixtureRequest, db: Database) -> str:
    needs_plugin(db, str(PLUGINS[request.param]["source.plugin"]))
    return str(request.param)


@pytest.fixture
def pipeline(plugin: str, db: Database, make_pipeline: Callable[[Database], Pipeline]) -> Pipeline:
    """With each plugin that the server has, and the default `snapshot.mode`."""
    made = make_pipeline(db)
    made.configure(PLUGINS[plugin] | {"snapshot.mode": None})
    return made

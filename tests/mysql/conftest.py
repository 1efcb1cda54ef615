"""Each pytest process has its own server, so a test may restart it or change its settings."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from harness.kafka import Kafka
from harness.mysql import VERSION, MysqlDatabase, MysqlPipeline
from harness.plugin import server_folder
from harness.servers import MysqlServer


@pytest.fixture(scope="session")
def server() -> MysqlServer:
    made = MysqlServer(server_folder("mysql"))
    made.up(VERSION)
    return made


@pytest.fixture
def make_server() -> Iterator[Callable[..., MysqlServer]]:
    """Makes a server with SETTING=VALUE arguments, for this test alone."""
    with ExitStack() as stack:

        def make(*settings: str) -> MysqlServer:
            made = MysqlServer(server_folder("mysql"))
            stack.callback(made.down)
            made.up(VERSION, *settings)
            return made

        yield make


@pytest.fixture
def db(server: MysqlServer) -> Iterator[MysqlDatabase]:
    with MysqlDatabase.create(server) as made:
        yield made


@pytest.fixture
def make_pipeline(
    kafka: Kafka, delivery: str, tmp_path: Path
) -> Iterator[Callable[[MysqlDatabase], MysqlPipeline]]:
    with ExitStack() as stack:

        def make(database: MysqlDatabase) -> MysqlPipeline:
            folder = Path(tempfile.mkdtemp(dir=tmp_path))
            return stack.enter_context(closing(MysqlPipeline(folder, database, kafka, delivery)))

        yield make


@pytest.fixture
def pipeline(
    db: MysqlDatabase, make_pipeline: Callable[[MysqlDatabase], MysqlPipeline]
) -> MysqlPipeline:
    """No worker runs yet."""
    return make_pipeline(db)


@pytest.fixture
def copied(db: MysqlDatabase, pipeline: MysqlPipeline) -> MysqlPipeline:
    """The rows 1 to 3 of t(id, v) are in Kafka, and no worker runs."""
    db.create_table()
    db.fill(3)
    pipeline.run_once()
    return pipeline

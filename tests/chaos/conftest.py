"""Each pytest process has a broker of its own here, so that seeds can run side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

import pytest

from chaos.rig import PostgresRig, Restarter, Rig, RigOpener
from chaos.settings import SEEDS
from chaos.workload import Workload, create_tables
from harness.kafka import Kafka
from harness.kafka_relay import KafkaRelay
from harness.pipeline import Pipeline
from harness.plugin import server_folder
from harness.relay import Relay
from harness.servers import KafkaServer


@pytest.fixture(scope="session")
def broker() -> KafkaServer:
    server = KafkaServer(server_folder("kafka"))
    # After a crash, the broker must wait this long for its former self to be given up.
    server.up("broker.session.timeout.ms=4000")
    return server


@pytest.fixture
def kafka(broker: KafkaServer) -> Kafka:
    return Kafka(broker.address)


@pytest.fixture(params=SEEDS)
def seed(request: pytest.FixtureRequest) -> int:
    return int(request.param)


@pytest.fixture
def open_rig(
    seed: int, pipeline: Pipeline, relay: Relay, kafka_relay: KafkaRelay, broker: KafkaServer
) -> RigOpener:
    """The bank's tables exist. Opening the rig starts the workload and a worker."""
    create_tables(pipeline.database)

    @contextmanager
    def opened(restart: Restarter | None) -> Iterator[Rig]:
        with Workload(pipeline.database, seed) as workload:
            yield PostgresRig(Random(seed), pipeline, workload, relay, kafka_relay, broker, restart)

    return opened

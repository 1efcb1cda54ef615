"""Each pytest process has brokers of its own here, so that seeds can run side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

import pytest

from chaos.brokers import Brokers
from chaos.rig import PostgresRig, Restarter, Rig, RigOpener
from chaos.settings import BROKERS, SEEDS
from chaos.workload import Workload, create_tables
from harness.kafka import Kafka
from harness.kafka_relay import KafkaRelay
from harness.pipeline import Pipeline
from harness.relay import Relay


@pytest.fixture(scope="session")
def brokers() -> Brokers:
    return Brokers(BROKERS)


@pytest.fixture
def kafka(brokers: Brokers) -> Kafka:
    return Kafka(brokers.address)


@pytest.fixture(params=SEEDS)
def seed(request: pytest.FixtureRequest) -> int:
    return int(request.param)


@pytest.fixture
def open_rig(
    seed: int, pipeline: Pipeline, relay: Relay, kafka_relay: KafkaRelay, brokers: Brokers
) -> RigOpener:
    """The bank's tables exist. Opening the rig starts the workload and a worker."""
    create_tables(pipeline.database)

    @contextmanager
    def opened(restart: Restarter | None) -> Iterator[Rig]:
        with Workload(pipeline.database, seed) as workload:
            yield PostgresRig(
                Random(seed), pipeline, workload, relay, kafka_relay, brokers, restart
            )

    return opened

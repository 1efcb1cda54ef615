"""Each pytest process has a broker of its own here, so that seeds can run side by side."""

import pytest

from harness.kafka import Kafka
from harness.plugin import server_folder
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

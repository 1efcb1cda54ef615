import json
import os
from collections.abc import Iterator
from unittest import mock

import pytest

from harness.connect import Connect
from harness.kafka import Kafka
from harness.plugin import server_folder
from harness.registry import Registry
from harness.servers import ROOT


@pytest.fixture(scope="session")
def connect(shared_kafka: Kafka) -> Iterator[Connect]:
    with (
        mock.patch.dict(os.environ, VASTCDC_TEST_CONNECT_JARS="connect-jdbc"),
        Connect.running(server_folder("connect"), shared_kafka.address) as running,
    ):
        yield running


@pytest.fixture
def recipe(registry: Registry) -> dict[str, object]:
    """The connector's settings from deploy, with the test's registry."""
    settings: dict[str, object] = json.loads((ROOT / "deploy/jdbc-sink/connector.json").read_text())
    return settings | {name: registry.own_api for name in settings if name.endswith("registry.url")}

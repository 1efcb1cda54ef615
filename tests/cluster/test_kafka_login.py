"""SCRAM, which Kafka 4 accepts only from a librdkafka as new as the image's."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from cluster.cdc import Cdc
from cluster.site import Site
from harness.certificates import Certificates
from harness.database import Database
from harness.kafka import Kafka
from harness.marks import ANY_DIALECT
from harness.plugin import server_folder
from harness.secure_kafka import SecureKafka


@pytest.fixture
def broker(site: Site, cdc: Cdc, tmp_path: Path) -> Iterator[SecureKafka]:
    """`cdc` reaches it over TLS, with a wrong password."""
    node = site.broker_for_pods.partition(":")[0]
    certificates = Certificates(tmp_path, node)
    server = SecureKafka(server_folder("kafka"))
    server.up_with(certificates, "--for-pods=SASL_SSL")
    port = server.port("PODS")
    cdc.kafka = Kafka(server.address)
    cdc.secret_data |= {"kafka-ca": certificates.ca.read_text(), "kafka-password": "wrong"}
    cdc.fields |= {
        "kafka.brokers": [f"{site.cluster.expose(port)}:{port}"],
        "kafka.tls.ca": {"secretKeyRef": {"name": cdc.secret_name, "key": "kafka-ca"}},
        "kafka.sasl.user": "trusted",
        "kafka.sasl.password": {"secretKeyRef": {"name": cdc.secret_name, "key": "kafka-password"}},
    }
    yield server
    server.down()


@ANY_DIALECT
@pytest.mark.slow
def test_scram(db: Database, cdc: Cdc, broker: SecureKafka) -> None:
    broker.allow_scram("SCRAM-SHA-256")
    broker.allow_scram("SCRAM-SHA-512")
    cdc.apply({"kafka.sasl.mechanism": "SCRAM-SHA-256"})
    assert "kafka.sasl" in cdc.wait_for_reason("KafkaLoginRejected")
    cdc.secret_data["kafka-password"] = broker.password
    for id_, mechanism in enumerate(["SCRAM-SHA-512", "SCRAM-SHA-256"]):
        cdc.start({"kafka.sasl.mechanism": mechanism})
        db.insert(id_)
        assert cdc.ids() == list(range(id_ + 1))

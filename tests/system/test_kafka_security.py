"""TLS, logins and ACLs on a real broker. tests/cluster has SCRAM, which needs the image."""

from pathlib import Path

import pytest

from harness.certificates import Certificates
from harness.database import Database
from harness.kafka import Kafka
from harness.marks import ANY_DIALECT, AT_LEAST_ONCE, BOTH_DELIVERIES, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.secure_kafka import Right, SecureKafka
from harness.servers import WITH_ZOOKEEPER
from harness.support import NO_MATCH, brief, run, tail

pytestmark = [ANY_DIALECT, pytest.mark.slow, pytest.mark.xdist_group("secure")]


@pytest.fixture
def broker(secure_kafka: SecureKafka) -> SecureKafka:
    return secure_kafka


@pytest.fixture
def kafka(broker: SecureKafka) -> Kafka:
    return Kafka(broker.address)


@pytest.fixture
def pipeline(db: Database, pipeline: Pipeline) -> Pipeline:
    """Has the table t. Each test says how it gets into Kafka."""
    db.create_table()
    pipeline.use_plain_names()
    return pipeline


def use_tls(pipeline: Pipeline, ca: Path, client: tuple[str, str] | None = None) -> None:
    files = {"ca": ca.read_text()} | dict(zip(["cert", "key"], client or (), strict=False))
    references = {name: pipeline.secret(f"kafka-{name}", text) for name, text in files.items()}
    pipeline.configure({"kafka.tls": references})


def use_login(pipeline: Pipeline, user: str, password: str = SecureKafka.password) -> None:
    secret = pipeline.secret("kafka-password", password)
    pipeline.configure({"kafka.sasl": {"mechanism": "PLAIN", "user": user, "password": secret}})


def assert_delivers(pipeline: Pipeline) -> None:
    pipeline.run_once()
    pipeline.database.insert(1)
    pipeline.run_once()
    assert pipeline.ids() == [1]


@pytest.mark.parametrize("listener", ["TLS", "MUTUAL", "LOGIN", "BOTH"])
def test_each_kind_of_listener(
    pipeline: Pipeline, broker: SecureKafka, certificates: Certificates, listener: str
) -> None:
    pipeline.configure({"kafka.brokers": [broker.address_of(listener)], "worker.logLevel": "debug"})
    if listener != "LOGIN":
        client = certificates.client("trusted") if listener == "MUTUAL" else None
        use_tls(pipeline, certificates.ca, client)
    if listener in ("LOGIN", "BOTH"):
        use_login(pipeline, "trusted")
    assert_delivers(pipeline)
    assert not [w.log for w in pipeline.workers if broker.password in w.log or "BEGIN" in w.log]


def test_a_broker_certificate_from_another_authority(
    pipeline: Pipeline, broker: SecureKafka, tmp_path: Path
) -> None:
    pipeline.configure({"kafka.brokers": [broker.address_of("TLS")]})
    use_tls(pipeline, Certificates(tmp_path / "other").ca)
    assert "kafka.tls" in pipeline.spawn().fails_with("KafkaTlsFailed")


def test_a_broker_certificate_for_another_name(
    pipeline: Pipeline, broker: SecureKafka, certificates: Certificates
) -> None:
    pipeline.configure({"kafka.brokers": [f"localhost:{broker.port('TLS')}"]})
    use_tls(pipeline, certificates.ca)
    assert "kafka.tls" in pipeline.spawn().fails_with("KafkaTlsFailed")


@pytest.mark.parametrize("certificate", ["none", "of another authority"])
def test_a_client_certificate_that_will_not_do(
    pipeline: Pipeline,
    broker: SecureKafka,
    certificates: Certificates,
    tmp_path: Path,
    certificate: str,
) -> None:
    pipeline.configure({"kafka.brokers": [broker.address_of("MUTUAL")]})
    client = None if certificate == "none" else Certificates(tmp_path / "other").client("trusted")
    use_tls(pipeline, certificates.ca, client)
    worker = pipeline.spawn()
    if WITH_ZOOKEEPER:  # That version garbles its alert.
        worker.wait_for_log("bad record mac")
    else:
        assert "kafka.tls" in worker.fails_with("KafkaTlsFailed")


def test_a_wrong_password(pipeline: Pipeline, broker: SecureKafka) -> None:
    pipeline.configure({"kafka.brokers": [broker.address_of("LOGIN")]})
    use_login(pipeline, "trusted", "not-the-password")
    worker = pipeline.spawn()
    assert "kafka.sasl" in worker.fails_with("KafkaLoginRejected")
    assert "not-the-password" not in worker.log


def test_a_listener_that_needs_a_login(pipeline: Pipeline, broker: SecureKafka) -> None:
    pipeline.configure({"kafka.brokers": [broker.address_of("LOGIN")]})
    worker = pipeline.spawn()
    worker.wait_for_log("KafkaUnreachable")
    assert "kafka.sasl" in worker.log


def least_rights(pipeline: Pipeline, broker: SecureKafka, delivery: str) -> dict[str, Right]:
    """Prepares the topics as an administrator would. The rights are those of docs/pipelines.md."""
    pipeline.configure({"kafka.brokers": [broker.address_of("LOGIN")], "kafka.createTopics": False})
    use_login(pipeline, "limited")
    pipeline.kafka.create_topic(pipeline.topic())
    rights = {"write data": ("WRITE", "TOPIC", pipeline.topic())}
    if delivery == "ExactlyOnce":
        state = f"{pipeline.name}-state"
        pipeline.kafka.create_topic(state, config={"cleanup.policy": "compact"})
        rights["write state"] = ("WRITE", "TOPIC", state)
        rights["read state"] = ("READ", "TOPIC", state)
        rights["transactional id"] = ("WRITE", "TRANSACTIONAL_ID", pipeline.name)
    return rights


@BOTH_DELIVERIES
def test_the_least_rights_suffice(pipeline: Pipeline, broker: SecureKafka, delivery: str) -> None:
    broker.grant(least_rights(pipeline, broker, delivery).values())
    assert_delivers(pipeline)


def assert_names_the_missing_right(
    pipeline: Pipeline, broker: SecureKafka, delivery: str, missing: str
) -> None:
    rights = least_rights(pipeline, broker, delivery)
    _, kind, name = right = rights.pop(missing)
    broker.grant([*rights.values(), ("DESCRIBE", kind, name)])
    pipeline.run_once("--stdout")
    pipeline.database.insert(1)
    seen, _, _ = pipeline.spawn().fails_with("KafkaPermissionDenied").partition("Grant")
    assert name in seen
    broker.grant([right])
    pipeline.run_once()
    assert pipeline.ids() == [1]


@EXACTLY_ONCE
@pytest.mark.parametrize("missing", ["write data", "write state", "read state", "transactional id"])
def test_a_missing_right(pipeline: Pipeline, broker: SecureKafka, missing: str) -> None:
    assert_names_the_missing_right(pipeline, broker, "ExactlyOnce", missing)


@AT_LEAST_ONCE
def test_a_missing_right_without_transactions(pipeline: Pipeline, broker: SecureKafka) -> None:
    assert_names_the_missing_right(pipeline, broker, "AtLeastOnce", "write data")


def test_no_rights_at_all(pipeline: Pipeline, broker: SecureKafka) -> None:
    pipeline.configure({"kafka.brokers": [broker.address_of("LOGIN")]})
    use_login(pipeline, "limited")
    assert "cannot create the topic" in pipeline.spawn().fails_with("KafkaPermissionDenied")


def test_tail_tells_a_topic_that_it_may_not_read_from_an_empty_one(
    broker: SecureKafka, pipeline: Pipeline
) -> None:
    assert_delivers(pipeline)
    pipeline.configure({"kafka.brokers": [broker.address_of("LOGIN")]})
    use_login(pipeline, "limited")
    assert f"may not see: {pipeline.topic()}" in run(pipeline, "tail", exits_with=NO_MATCH).log
    broker.grant([("DESCRIBE", "TOPIC", pipeline.topic())])
    assert pipeline.topic() in pipeline.spawn(command="tail").fails_with("KafkaPermissionDenied")
    broker.grant([("READ", "TOPIC", pipeline.topic())])
    assert brief(tail(pipeline)) == ["INSERT 1"]

"""`check` against a broker with ACLs, and the two setup scripts of `--requirements`."""

import secrets
from dataclasses import replace

import pytest

from harness.database import Database
from harness.fixes import carry_out, check, fixes_of, reasons, setup_requests
from harness.kafka import Kafka
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.secure_kafka import SecureKafka
from harness.source import PostgresSource, Source

pytestmark = [ANY_DIALECT, pytest.mark.slow, pytest.mark.xdist_group("secure")]


@pytest.fixture
def kafka(secure_kafka: SecureKafka) -> Kafka:
    return Kafka(secure_kafka.address)


@pytest.fixture
def pipeline(pipeline: Pipeline, secure_kafka: SecureKafka) -> Pipeline:
    """Logs in to Kafka as a user without any right."""
    password = pipeline.secret("kafka-password", secure_kafka.password)
    pipeline.configure(
        {
            "kafka.brokers": [secure_kafka.address_of("LOGIN")],
            "kafka.sasl": {"mechanism": "PLAIN", "user": "limited", "password": password},
        }
    )
    return pipeline


@EXACTLY_ONCE
def test_missing_rights_and_wrong_topics(
    db: Database, pipeline: Pipeline, secure_kafka: SecureKafka
) -> None:
    pipeline.use_plain_names()
    pipeline.configure({"kafka.canal.partitionsNum": 4, "kafka.canal.partitionHash": ".*\\..*"})
    for table in ("t", "new"):
        db.create_table(table)
    data, state = pipeline.topic(), f"{pipeline.name}-state"
    pipeline.kafka.create_topic(data, partitions=4, config={"max.message.bytes": "5000"})
    pipeline.kafka.create_topic(state)
    secure_kafka.grant(
        [("DESCRIBE_CONFIGS", "TOPIC", data), ("DESCRIBE", "TOPIC", data)]
        + [(right, "TOPIC", state) for right in ("DESCRIBE_CONFIGS", "WRITE")]
    )
    checks = check(pipeline)
    found = [(item["subject"], item["reason"]) for item in checks if "fixes" in item]
    assert sorted(found) == sorted(
        [
            (f"topic {pipeline.topic('new')}", "KafkaPermissionDenied"),
            (f"topic {data}", "KafkaPermissionDenied"),
            (f"topic {data}", "TopicLimitLower"),
            (f"topic {state}", "KafkaPermissionDenied"),
            (f"topic {state}", "StateTopicNotCompacted"),
            ("transactions", "KafkaPermissionDenied"),
        ]
    )
    carry_out(fixes_of(checks), pipeline, secure_kafka)
    assert not fixes_of(check(pipeline))
    assert (pipeline.kafka.written(data), pipeline.kafka.written(state)) == (0, 0)
    pipeline.run_once()
    db.execute("INSERT INTO t VALUES (1, repeat('x', 9000))")
    pipeline.run_once()
    assert len(pipeline.records()) == 1


@EXACTLY_ONCE
def test_limits_of_the_brokers_and_of_a_topic(
    db: Database, pipeline: Pipeline, secure_kafka: SecureKafka
) -> None:
    db.create_table()
    pipeline.kafka.create_topic(pipeline.topic(), partitions=1)
    pipeline.configure(
        {
            "kafka.sasl.user": "trusted",
            "kafka.canal.partition": 2,
            "kafka.createTopics": False,
            "kafka.properties": {"transaction.timeout.ms": "99000000"},
        }
    )
    checks = check(pipeline)
    assert sorted(reasons(checks).values()) == [
        "TooFewPartitions",
        "TopicMissing",
        "TransactionTimeoutRefused",
    ]
    carry_out([fix for fix in fixes_of(checks) if "kafka-acls" not in fix["text"]], pipeline)
    assert not reasons(check(pipeline))
    pipeline.run_once()


def test_a_listener_that_is_not_the_manifests(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure({"kafka.sasl": None})
    assert reasons(check(pipeline)) == {"brokers": "KafkaUnreachable"}


@BOTH_DELIVERIES
def test_exactly_the_setup_scripts_rights_suffice(
    source: Source, db: Database, pipeline: Pipeline, secure_kafka: SecureKafka, delivery: str
) -> None:
    """With AtLeastOnce, the DBA also makes the publication and slot, and ACLs name each topic."""
    owner = source.create_role("").user
    db.execute(f"REVOKE ALL ON DATABASE {db.name} FROM PUBLIC")
    tables = ["t", '"Order_$do$\'s"', "order_lines", "order_secrets", "other"]
    for table in tables:
        db.create_table(table, full=False)
        db.execute(f"ALTER TABLE {table} OWNER TO {owner}")
    db.insert(1)
    user, password = f"vastcdc_test_{secrets.token_hex(5)}", f"Pw@1{secrets.token_hex(8)}"
    pipeline.connect_to(replace(source.endpoint, user=user, password=password))
    pipeline.configure({"snapshot.mode": "Initial"})
    if delivery == "ExactlyOnce":
        pipeline.configure(
            {"tables.include": ["public.T", "public.order_*"], "tables.exclude": ["*.*secret*"]}
        )
    else:
        pipeline.configure(
            {
                "tables.include": ["public.T", 'public."Order_$do$\'"S', "public.order_l*"],
                "source.publication.manage": False,
                "source.slot.manage": False,
                "kafka.topic": f"{pipeline.name}-{{table}}",
            }
        )
    requests = setup_requests(pipeline)

    source.remove_later(user)
    for fix in fixes_of(requests, "sql"):
        if "replication_slot" in fix["text"]:
            db.await_older_transactions()
        if "ALTER SYSTEM" not in fix["text"]:  # The test's server has its settings.
            db.execute(fix["text"].replace("<PASSWORD IN SINGLE QUOTES>", f"'{password}'"))
    if isinstance(source, PostgresSource):
        source.admit([fix["text"] for fix in fixes_of(requests, "pg_hba")])
    carry_out(fixes_of(requests, "kafka"), pipeline, secure_kafka)

    assert not reasons(check(pipeline))
    pipeline.run_once()
    db.execute("UPDATE t SET v = 'new'")
    pipeline.run_once()
    topic = pipeline.topic() if delivery == "ExactlyOnce" else f"{pipeline.name}-t"
    assert [record.value["type"] for record in pipeline.kafka.read(topic)] == ["INSERT", "UPDATE"]
    pipeline.spawn(command="verify").succeeds()
    assert [db.replica_identity(table.replace("'", "''")) for table in tables] == list("fffdd")

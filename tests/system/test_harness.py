"""The harness's own instruments measure truly."""

import pytest
from confluent_kafka import Producer

from harness.kafka import Kafka, murmur2
from harness.wait import wait_for


# The values of Apache Kafka's own test of Utils.murmur2, which are signed.
@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (b"21", -973932308),
        (b"foobar", -790332482),
        (b"a-little-bit-long-string", -985981536),
        (b"abc", 479470107),
    ],
)
def test_murmur2_is_that_of_java(key: bytes, expected: int) -> None:
    assert murmur2(key) == expected & 0xFFFFFFFF


def test_the_reader_sees_committed_records_alone(kafka: Kafka) -> None:
    assert kafka.read("harness") == []
    kafka.create_topic("harness")
    producer = Producer({"bootstrap.servers": kafka.address, "transactional.id": "harness"})
    producer.init_transactions()
    for value, end in ((b"1", producer.abort_transaction), (b"2", producer.commit_transaction)):
        producer.begin_transaction()
        producer.produce("harness", value)
        producer.flush()
        end()
    records = wait_for("the commit to be marked", lambda: kafka.read("harness"))
    assert [record.value for record in records] == [2]

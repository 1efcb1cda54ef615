"""Ways to make a topic disagree with its table."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from confluent_kafka import OFFSET_END, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from harness.pipeline import Pipeline
from harness.wait import PATIENCE


@contextmanager
def behind_the_stream(pipeline: Pipeline) -> Iterator[None]:
    """What is committed meanwhile never reaches Kafka. No worker may be running."""
    yield
    pipeline.run_once("--stdout")


def expire(pipeline: Pipeline) -> None:
    """Removes the records of the table t, as retention would."""
    topic = pipeline.topic()
    admin = AdminClient({"bootstrap.servers": pipeline.kafka.address})
    ends = [TopicPartition(topic, n, OFFSET_END) for n in range(pipeline.kafka.topics()[topic])]
    for deletion in admin.delete_records(ends).values():
        deletion.result(PATIENCE)


def write_foreign(
    pipeline: Pipeline, value: bytes | None, headers: Mapping[str, str] | None = None
) -> None:
    producer = Producer({"bootstrap.servers": pipeline.kafka.address})
    producer.produce(pipeline.topic(), value, headers=dict(headers or {}))
    assert producer.flush(PATIENCE) == 0

"""Reading topics back, as a consumer that sees only committed records."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from harness.wait import PATIENCE, wait_for

Row = dict[str, str | None]


@dataclass(frozen=True)
class Record:
    topic: str
    partition: int
    offset: int
    raw_key: bytes | None
    raw_value: bytes | None
    headers: dict[str, str]

    @property
    def key(self) -> Any:
        return None if self.raw_key is None else json.loads(self.raw_key)

    @property
    def value(self) -> Any:
        return None if self.raw_value is None else json.loads(self.raw_value.decode())

    @property
    def position(self) -> str:
        return self.headers["vastcdc-position"]

    @property
    def generation(self) -> int:
        return int(self.position[:8], 16)

    @property
    def commit_end(self) -> int:
        return int(self.position[8:24], 16)

    @property
    def row(self) -> Row:
        """The one row of a Canal message."""
        rows: list[Row] = self.value["data"]
        (row,) = rows
        return row


class Kafka:
    def __init__(self, address: str) -> None:
        self.address = address
        # Some tests stop the broker, which is no news worth logging.
        self._settings: dict[str, Any] = {"bootstrap.servers": address, "log_level": 0}

    def topics(self) -> dict[str, int]:
        """Each topic's number of partitions."""
        listed = AdminClient(self._settings).list_topics(timeout=PATIENCE).topics
        return {name: len(topic.partitions) for name, topic in listed.items()}

    def create_topic(
        self, name: str, partitions: int = 1, config: dict[str, str] | None = None
    ) -> None:
        admin = AdminClient(self._settings)
        admin.create_topics([NewTopic(name, partitions, config=config or {})])[name].result(
            PATIENCE
        )
        wait_for(f"the topic {name}", lambda: name in self.topics())

    def settings(self, name: str) -> dict[str, str]:
        admin, topic = AdminClient(self._settings), ConfigResource("topic", name)
        entries = admin.describe_configs([topic])[topic].result(PATIENCE)
        return {setting: entry.value for setting, entry in entries.items()}

    def remove_topic(self, name: str) -> None:
        """As `delete_topic`, for one that a worker may make again at once."""
        admin = AdminClient(self._settings)
        admin.delete_topics([name])[name].result(PATIENCE)

    def delete_topic(self, name: str) -> None:
        self.remove_topic(name)
        wait_for(f"the topic {name} to go", lambda: name not in self.topics())

    def write(self, topic: str, records: Iterable[tuple[str, str]]) -> None:
        """Adds keys and values, as another application would."""
        producer = Producer(self._settings)
        for key, value in records:
            producer.produce(topic, value, key)
        assert producer.flush(PATIENCE) == 0

    def restore(self, records: Iterable[Record]) -> None:
        """Writes them to the partitions that they were read from."""
        producer = Producer(self._settings)
        for r in records:
            producer.produce(r.topic, r.raw_value, r.raw_key, r.partition, headers=dict(r.headers))
        assert producer.flush(PATIENCE) == 0

    def written(self, topic: str) -> int:
        """The offsets used so far, by records that are committed or not, and by markers."""
        settings = self._settings | {"group.id": "unused", "isolation.level": "read_uncommitted"}
        with closing(Consumer(settings)) as consumer:
            numbers = consumer.list_topics(topic, PATIENCE).topics[topic].partitions
            partitions = [TopicPartition(topic, number) for number in numbers]
            return sum(consumer.get_watermark_offsets(p, PATIENCE)[1] for p in partitions)

    def read(self, topic: str) -> list[Record]:
        """All that the topic holds now, each partition in order. A missing topic holds nothing."""
        return [_to_record(topic, message) for message in self.messages(topic)]

    def messages(self, topic: str) -> Iterator[Message]:
        """As `read`, for topics too large to keep in memory."""
        consumer = Consumer(
            self._settings
            | {
                "group.id": "unused",
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "isolation.level": "read_committed",
                "fetch.wait.max.ms": 10,
                "fetch.queue.backoff.ms": 10,
            }
        )
        try:
            unread = set(consumer.list_topics(topic, PATIENCE).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
            while unread:
                for message in wait_for(topic, lambda: consumer.consume(10_000, 0.02)):
                    error = message.error()
                    if error is None:
                        yield message
                    elif error.code() == KafkaError._PARTITION_EOF:
                        unread.discard(message.partition())
                    else:
                        raise KafkaException(error)
        finally:
            consumer.close()


def _to_record(topic: str, message: Any) -> Record:
    headers = {name: value.decode() for name, value in message.headers() or []}
    return Record(
        topic, message.partition(), message.offset(), message.key(), message.value(), headers
    )


def java_partition(key: bytes, partitions: int) -> int:
    """Where Kafka's Java producer puts a key."""
    return (murmur2(key) & 0x7FFFFFFF) % partitions


def murmur2(data: bytes) -> int:
    def times_m(number: int) -> int:
        return number * 0x5BD1E995 & 0xFFFFFFFF

    state = 0x9747B28C ^ len(data)
    whole = len(data) - len(data) % 4
    for start in range(0, whole, 4):
        word = times_m(int.from_bytes(data[start : start + 4], "little"))
        state = times_m(state) ^ times_m(word ^ word >> 24)
    if data[whole:]:
        state = times_m(state ^ int.from_bytes(data[whole:], "little"))
    state = times_m(state ^ state >> 13)
    return state ^ state >> 15

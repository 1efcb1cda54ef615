"""What is raced. Each makes its slot first, so that all of them read the very same WAL."""

import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from confluent_kafka import Consumer, TopicPartition

from bench.stage import Stage
from bench.usage import Cost, peak_bytes, processor_seconds
from bench.workloads import Totals, Workload
from harness.connect import Connect, debezium_config
from harness.database import Database
from harness.pipeline import NAMESPACE, Manifest, Pipeline
from harness.source import Endpoint
from harness.wait import PATIENCE, wait_for

LONGEST_RUN = 3000
PARTITIONS = 3
# Large batches and a short poll. The scenario `debezium` compares them with other settings.
DEBEZIUM_FOR_RATE: dict[str, object] = {
    "max.batch.size": 8192,
    "max.queue.size": 32768,
    "poll.interval.ms": 10,
    "snapshot.fetch.size": 16384,
    "producer.override.linger.ms": 20,
    "producer.override.batch.size": 900_000,
    "producer.override.buffer.memory": 128 << 20,
}
# What VastCDC does by default, and no headers that it lacks.
DEBEZIUM_LIKE_OURS: dict[str, object] = {
    "producer.override.compression.type": "lz4",
    "producer.override.acks": "all",
    "extended.headers.enabled": False,
}
OURS_LIKE_DEBEZIUM = {"kafka.format": "debezium", "kafka.debezium.decimalHandlingMode": "precise"}
DEBEZIUM_FOR_LATENCY: dict[str, object] = {"poll.interval.ms": 1, "producer.override.linger.ms": 0}


class Contender(Protocol):
    def drain(self, workload: Workload, /) -> Cost: ...


def _timer(report: Path) -> list[str]:
    return ["/usr/bin/time", "--format=%e %U %S %M", f"--output={report}"]


def _read_timer(report: Path) -> Cost:
    seconds, user, system, kibibytes = map(float, report.read_text().split())
    return Cost(seconds, user + system, kibibytes * 1024)


def records_in(consumer: Consumer, topic: str) -> int:
    partitions = (TopicPartition(topic, number) for number in range(PARTITIONS))
    return sum(consumer.get_watermark_offsets(each, PATIENCE)[1] for each in partitions)


def time_command(manifest: Manifest, command: str, *flags: str) -> Cost:
    """From the start of `vastcdc` to its exit."""
    report = manifest.folder / "usage"
    manifest.launcher = _timer(report)
    process = manifest.spawn(*flags, command=command)
    manifest.launcher = []
    wait_for(command, lambda: not process.running, LONGEST_RUN)
    process.succeeds()
    return _read_timer(report)


def time_connector(
    stage: Stage, connect: Connect, topic: str, totals: Totals, start: Callable[[], None]
) -> Cost:
    """From the topic's first record to its last."""
    pid = connect.pid
    settings = {"bootstrap.servers": stage.broker.address, "group.id": "unused"}
    with closing(Consumer(settings)) as consumer:

        def moment_of(records: int) -> tuple[float, float]:
            deadline = time.monotonic() + LONGEST_RUN
            while records_in(consumer, topic) < records:
                assert time.monotonic() < deadline, connect.log[-3000:]
                time.sleep(0.1)
            return time.monotonic(), processor_seconds(pid)

        start()
        began, ended = moment_of(1), moment_of(totals.records + totals.deletes)
    return Cost(ended[0] - began[0], ended[1] - began[1], peak_bytes(pid))


class VastCdc:
    """Timed from its start to its exit."""

    def __init__(
        self, stage: Stage, endpoint: Endpoint, db: Database, fields: Mapping[str, object]
    ) -> None:
        self._stage = stage
        self.pipeline = Pipeline(stage.new_folder(), endpoint, db, stage.kafka, "ExactlyOnce")
        self.pipeline.configure({"checkpoint.interval": None, **fields})
        self.prefix = f"{NAMESPACE}.{self.pipeline.name}."
        if fields.get("snapshot.mode") != "Initial":
            self.run("run", "--exit-when-caught-up")

    def run(self, command: str, *flags: str) -> Cost:
        cost = self._stage.metered(lambda: time_command(self.pipeline, command, *flags))
        self.pipeline.database.wait_until_slots_are_free()
        return replace(cost, stored_bytes=self._stage.stored_bytes(self.prefix))

    def drain(self, workload: Workload) -> Cost:
        cost = self.run("run", "--exit-when-caught-up")
        self._stage.require_all(self.prefix, workload)
        self._stage.delete_topics(self.prefix)
        return cost


class Debezium:
    """Timed from its first record in Kafka to its last, so its start costs it nothing."""

    def __init__(
        self,
        stage: Stage,
        endpoint: Endpoint,
        db: Database,
        connect: Connect,
        settings: Mapping[str, object],
    ) -> None:
        self._stage, self._db, self._connect = stage, db, connect
        self.name = f"d{secrets.token_hex(5)}"
        self.prefix = f"{self.name}."
        self._config = debezium_config(self.name, endpoint, db.name, partitions=PARTITIONS) | {
            "snapshot.mode": "no_data",
            **DEBEZIUM_LIKE_OURS,
            **settings,
        }
        stage.kafka.create_topic(f"{self.prefix}public.t0", PARTITIONS)
        db.execute(f"CREATE PUBLICATION {self.name} FOR ALL TABLES")
        if self._config["snapshot.mode"] == "no_data":
            db.create_slot(self.name)

    def start(self) -> None:
        self._connect.add(self.name, self._config)

    def stop(self) -> None:
        self._connect.remove(self.name)
        self._db.wait_until_slots_are_free()

    def drain(self, workload: Workload) -> Cost:
        topic = f"{self.prefix}public.t0"
        cost = self._stage.metered(
            lambda: time_connector(self._stage, self._connect, topic, workload, self.start)
        )
        self.stop()
        self._stage.require_all(self.prefix, workload)
        self._stage.delete_topics(self.prefix)
        return cost

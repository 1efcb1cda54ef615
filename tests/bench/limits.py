"""The limits of a race: the server with nobody to feed, and the worker with no real broker."""

import secrets
import subprocess
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace

from confluent_kafka import Consumer, Producer, TopicPartition

from bench.contenders import time_command
from bench.stage import Stage
from bench.usage import Cost
from bench.workloads import Workload
from harness.database import Database
from harness.kafka import Kafka
from harness.pipeline import Pipeline
from harness.source import Endpoint
from harness.wait import PATIENCE
from harness.worker import BIN_DIR


class ServerAlone:
    """Decodes a slot within the server, or prints the table for a client that discards it."""

    def __init__(self, stage: Stage, db: Database, *, copy: bool) -> None:
        self._stage, self._db = stage, db
        self._sql = "COPY t0 TO STDOUT"
        if not copy:
            name = f"n{secrets.token_hex(5)}"
            db.execute(f"CREATE PUBLICATION {name} FOR ALL TABLES")
            db.create_slot(name)
            self._sql = (
                f"SELECT count(*) FROM pg_logical_slot_peek_binary_changes('{name}', NULL, NULL,"
                f" 'proto_version', '1', 'publication_names', '{name}')"
            )

    def _run(self) -> Cost:
        began = time.monotonic()
        command = ["psql", "--no-psqlrc", "--dbname", self._db.conninfo, "--command", self._sql]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return Cost(time.monotonic() - began, 0, 0)

    def drain(self, _: Workload, /) -> Cost:
        return self._stage.metered(self._run)


class IntoMock:
    """The worker with librdkafka's mock cluster, which neither unpacks nor keeps the records."""

    def __init__(
        self, stage: Stage, endpoint: Endpoint, db: Database, fields: Mapping[str, object]
    ) -> None:
        self._stage = stage
        self._host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        (broker,) = self._host.list_topics(timeout=PATIENCE).brokers.values()
        self._address = f"{broker.host}:{broker.port}"
        pipeline = Pipeline(stage.new_folder(), endpoint, db, Kafka(self._address), "ExactlyOnce")
        self._pipeline, self._topic = pipeline, pipeline.topic("t0")
        pipeline.env["LD_PRELOAD"] = str(BIN_DIR / "libbench-no-settings.so")
        state_topic = self._state_topic = f"{pipeline.name}-state"
        for topic in (self._topic, state_topic):  # Asking for a topic makes it.
            self._host.list_topics(topic, PATIENCE)
        pipeline.configure({"checkpoint.interval": None, "kafka.stateTopic": state_topic, **fields})
        if fields.get("snapshot.mode") != "Initial":
            self._run()

    def _run(self) -> Cost:
        cost = time_command(self._pipeline, "run", "--exit-when-caught-up")
        self._pipeline.database.wait_until_slots_are_free()
        return cost

    def drain(self, workload: Workload) -> Cost:
        before = time.process_time()  # The mock runs in this process.
        cost = replace(self._stage.metered(self._run), broker_seconds=time.process_time() - before)
        commits = sum(self._ends_of(self._state_topic))
        ends = self._ends_of(self._topic)
        markers = sum(ends) - workload.records - workload.deletes
        assert 0 <= markers <= commits * len(ends), f"a void run, which ends at {ends}"
        return cost

    def _ends_of(self, topic: str) -> list[int]:
        settings = {"bootstrap.servers": self._address, "group.id": "unused"}
        with closing(Consumer(settings)) as consumer:
            return [
                consumer.get_watermark_offsets(TopicPartition(topic, number), PATIENCE)[1]
                for number in self._host.list_topics(topic).topics[topic].partitions
            ]

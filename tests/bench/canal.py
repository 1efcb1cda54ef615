"""The real Canal as a contender."""

import json
import os
import subprocess
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from confluent_kafka import Consumer

from bench.contenders import (
    LONGEST_RUN,
    PARTITIONS,
    records_in,
)
from bench.stage import CONNECT_JAVA, Stage
from bench.usage import Cost, peak_bytes, processor_seconds
from harness.servers import ROOT

LAUNCHER = ROOT / "tests/env/canal"
# As Debezium has it. Canal flushes after each batch, so it gains nothing by lingering.
CANAL_FOR_RATE: dict[str, object] = {
    "canal.mq.canalBatchSize": 4096,  # In KiB of binlog.
    "canal.mq.canalGetTimeout": 10,
    "canal.mq.partitionsNum": PARTITIONS,
    "canal.mq.partitionHash": r".*\\..*:$pk$",
    "kafka.acks": "all",
    "kafka.compression.type": "lz4",
    "kafka.batch.size": 900_000,
    "kafka.buffer.memory": 128 << 20,
}
COMMIT_EVENT_BYTES = 31


def _has_passed(meta: Path, end: tuple[str, int]) -> bool:
    """Whether Kafka has acknowledged the commit that ends there."""
    try:
        (client,) = json.loads(meta.read_text())["clientDatas"]
        place = client["cursor"]["postion"]  # Canal's spelling.
    except (FileNotFoundError, KeyError, ValueError):  # Canal writes the file in place.
        return False
    return (str(place["journalName"]), int(place["position"]) + COMMIT_EVENT_BYTES) >= end


def time_canal(
    stage: Stage, topic: str, settings: Mapping[str, object], end: tuple[str, int]
) -> Cost:
    """From the topic's first record to its last. Only Canal's cursor tells which is the last."""
    folder = stage.new_folder()
    file, log = folder / "instance.properties", folder / "log"
    own = {"canal.mq.topic": topic, "kafka.bootstrap.servers": stage.broker.address}
    file.write_text("".join(f"{k}={v}\n" for k, v in {**CANAL_FOR_RATE, **own, **settings}.items()))
    environment = os.environ | {"JAVA_OPTS": " ".join(CONNECT_JAVA)}
    growth: list[tuple[float, float]] = []
    with (
        closing(
            Consumer({"bootstrap.servers": stage.broker.address, "group.id": "unused"})
        ) as consumer,
        log.open("wb") as output,
        subprocess.Popen([LAUNCHER, file], env=environment, stdout=output, stderr=output) as canal,
    ):
        try:
            deadline, seen, done = time.monotonic() + LONGEST_RUN, 0, False
            while not done:
                # After an error, it would try again for ever.
                failed = canal.poll() is not None or " ERROR " in log.read_text()
                assert not failed, log.read_text()[:3000]
                assert time.monotonic() < deadline, log.read_text()[-3000:]
                time.sleep(0.1)
                done = _has_passed(folder / "meta.dat", end)
                if (records := records_in(consumer, topic)) > seen:
                    seen = records
                    growth.append((time.monotonic(), processor_seconds(canal.pid)))
            peak = peak_bytes(canal.pid)
        finally:
            canal.kill()
    assert len(growth) > 1, "Canal sent everything at once. Use a larger BENCH_SCALE"
    began, ended = growth[0], growth[-1]
    return Cost(ended[0] - began[0], ended[1] - began[1], peak)

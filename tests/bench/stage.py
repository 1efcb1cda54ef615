"""The servers that the contenders share, and the count that makes a run valid."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from confluent_kafka.admin import AdminClient

from bench.usage import Cost, processor_seconds
from bench.workloads import Totals
from harness.connect import Connect
from harness.kafka import Kafka
from harness.registry import Registry, RegistryServer
from harness.servers import KafkaServer, PostgresServer
from harness.source import ExternalSource, Source
from harness.wait import PATIENCE, wait_for
from harness.worker import BIN_DIR

POSTGRES_SETTINGS = [
    "shared_buffers=1GB",
    "max_wal_size=40GB",
    "checkpoint_timeout=1d",
    "autovacuum=off",
]
BROKER_JAVA = "-Xms1g -Xmx2g -XX:+UseParallelGC"
CONNECT_JAVA = ["-Xms1g", "-Xmx2g", "-XX:+UseParallelGC"]


@dataclass
class Stage:
    folder: Path
    conninfo: str
    broker: KafkaServer
    server_pid: int | None  # Unknown for your own server.

    @classmethod
    @contextmanager
    def set_up(cls) -> Iterator["Stage"]:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vastcdc-bench.")))
            conninfo = os.environ.get("VASTCDC_TEST_SOURCE")
            server_pid = None
            if not conninfo:
                postgres = PostgresServer(folder / "postgres")
                conninfo = postgres.up(*POSTGRES_SETTINGS)
                stack.callback(postgres.down)
                server_pid = postgres.pid
            broker = KafkaServer(folder / "kafka")
            with mock.patch.dict(os.environ, VASTCDC_TEST_KAFKA_JAVA=BROKER_JAVA):
                broker.up("log.segment.delete.delay.ms=0")
            stack.callback(broker.down)
            yield cls(folder, conninfo, broker, server_pid)

    @property
    def kafka(self) -> Kafka:
        return Kafka(self.broker.address)

    def metered(self, run: Callable[[], Cost]) -> Cost:
        """Adds all the processor time that the database and the broker have spent meanwhile."""
        pids = (self.server_pid, self.broker.pid)
        before = [processor_seconds(pid) if pid else 0 for pid in pids]
        cost = run()
        after = [processor_seconds(pid) if pid else 0 for pid in pids]
        return replace(
            cost, server_seconds=after[0] - before[0], broker_seconds=after[1] - before[1]
        )

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @contextmanager
    def source(self) -> Iterator[Source]:
        with closing(ExternalSource(self.conninfo)) as source:
            yield source

    @contextmanager
    def connect(self, *, exactly_once: bool = False) -> Iterator[Connect]:
        properties = {"exactly.once.source.support": "enabled"} if exactly_once else {}
        newest = mock.patch.dict(os.environ, VASTCDC_TEST_CONNECT_JARS="connect-newest")
        with (
            newest,
            Connect.running(
                self.new_folder(),
                self.broker.address,
                distributed=exactly_once,
                properties=properties,
                java_options=CONNECT_JAVA,
            ) as connect,
        ):
            yield connect

    @contextmanager
    def registry(self) -> Iterator[Registry]:
        server = RegistryServer(self.new_folder())
        url = server.up()
        try:
            yield Registry(url)
        finally:
            server.down()

    def consumer(self, mode: str, prefix: str) -> list[str]:
        return [str(BIN_DIR / "bench-consume"), mode, self.broker.address, prefix]

    def stored_bytes(self, prefix: str) -> int:
        return sum(log.stat().st_size for log in self.broker.folder.glob(f"topics/{prefix}*/*.log"))

    def require_all(self, prefix: str, workload: Totals, mode: str = "count") -> None:
        """The sum of the keys keeps a repeated record from standing in for a missing one."""
        found = subprocess.check_output(self.consumer(mode, prefix), text=True).split()
        wanted = [str(workload.records), str(workload.key_sum)]
        assert found == wanted, f"a void run: Kafka has {found} as records and sum, not {wanted}"

    def delete_topics(self, prefix: str) -> None:
        admin = AdminClient({"bootstrap.servers": self.broker.address})
        names = [name for name in self.kafka.topics() if name.startswith(prefix)]
        for deletion in admin.delete_topics(names).values():
            deletion.result(PATIENCE)
        # Or the broker would be at it during the next run.
        wait_for("the topics to go", lambda: not any(self.broker.folder.glob(f"topics/{prefix}*")))

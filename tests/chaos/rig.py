"""Everything that a fault can take hold of."""

import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import ClassVar

import pymysql
from pymysql.constants import ER

from chaos.brokers import Brokers
from chaos.mysql_relay import MysqlRelay
from chaos.workload import Workload
from harness.kafka_relay import KafkaRelay
from harness.mysql import MysqlPipeline
from harness.pipeline import Pipeline
from harness.proxy import Proxy, Verdict
from harness.relay import Relay
from harness.worker import Worker

SPILL_DISK_BYTES = 32 << 20
Restarter = Callable[[bool], None]  # Takes whether to crash the database.


def with_a_small_spill_disk() -> list[str]:
    """A launcher that mounts one for the worker alone, or nothing where that is not allowed."""
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    mount = f'mount -t tmpfs -o size={SPILL_DISK_BYTES} spill "${{TMPDIR:-/tmp}}" && exec "$@"'
    launcher = [*unshare, "sh", "-c", mount, "sh"]
    allowed = subprocess.run([*launcher, "true"], capture_output=True).returncode == 0
    return launcher if allowed else []


@dataclass
class Rig(ABC):
    request_label: ClassVar[str]  # Of the frames that the source gets from a worker that streams.

    random: Random
    pipeline: Pipeline | MysqlPipeline
    workload: Workload
    source_relay: Proxy
    kafka_relay: KafkaRelay
    brokers: Brokers
    restart_database: Restarter | None
    worker: Worker = field(init=False)

    def __post_init__(self) -> None:
        self.worker = self.pipeline.spawn()

    @property
    def exactly_once(self) -> bool:
        return bool(self.pipeline.spec["kafka"]["delivery"] == "ExactlyOnce")

    @property
    def commit_request(self) -> str:
        """The request that makes records visible."""
        return "EndTxn" if self.exactly_once else "Produce"

    @abstractmethod
    def settle(self) -> None:
        """Waits until the worker has delivered and stored all that is committed by now."""

    def linger(self, most_commits: int = 6) -> None:
        self.workload.wait_for_commits(self.random.randint(1, most_commits))

    def kill(self, worker: Worker | None = None) -> None:
        worker = worker or self.worker
        assert worker.running, f"the worker has ended by itself:\n{worker.log[-2000:]}"
        worker.kill()

    def respawn(self) -> None:
        self.worker = self.pipeline.spawn()

    @contextmanager
    def holding(
        self, proxy: Proxy, label: str | None, skip: int = 0, then: Verdict = "pass"
    ) -> Iterator[bytes]:
        """Enters once the proxy holds such a frame."""
        with proxy.trap(label, skip, then) as trap:
            yield self.worker.wait_for(f"a frame ({label})", lambda: trap.frame)

    @contextmanager
    def logging(self, text: str, worker: Worker | None = None) -> Iterator[None]:
        """Leaves once the worker has logged the text anew, which shows that a fault has struck."""
        worker = worker or self.worker
        before = worker.log.count(text)
        yield
        worker.wait_for_log(text, before + 1)

    @contextmanager
    def spill_disk_full(self) -> Iterator[None]:
        filler = Path(f"/proc/{self.worker.pid}/root{self.pipeline.spill_dir}/filler")
        disk = os.statvfs(filler.parent)
        # Some room is left, so that a write fails part of the way through.
        room = self.random.randint(1, 3 << 20)
        with filler.open("wb") as file:
            filler.unlink()
            os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - room)
            yield


@dataclass
class PostgresRig(Rig):
    request_label = "status"

    pipeline: Pipeline
    source_relay: Relay

    def settle(self) -> None:
        end = self.pipeline.database.wal_position()
        self.worker.wait_for("the worker to catch up", lambda: self.pipeline.position() >= end)

    def kill(self, worker: Worker | None = None) -> None:
        super().kill(worker)
        slot, checkpoint = self.pipeline.positions()
        assert slot <= checkpoint, "the slot was told more than the checkpoint holds"


@dataclass
class MysqlRig(Rig):
    request_label = "query"

    pipeline: MysqlPipeline
    source_relay: MysqlRelay

    def settle(self) -> None:
        end = self.pipeline.database.binlog_end()
        self.worker.wait_for("the worker to catch up", lambda: self.pipeline.reached() >= end)

    def kill_sessions(self, condition: str) -> None:
        """Those of the worker that meet it, as soon as there is one."""
        database = self.pipeline.database
        query = f"SELECT id FROM information_schema.processlist WHERE user = '{self.pipeline.user}'"
        for (id_,) in self.worker.wait_for(
            "a session", lambda: database.rows(f"{query} AND {condition}")
        ):
            try:
                database.execute(f"KILL {id_}")
            except pymysql.OperationalError as error:
                if error.args[0] != ER.NO_SUCH_THREAD:  # The worker may have closed it by now.
                    raise


RigOpener = Callable[[Restarter | None], AbstractContextManager[Rig]]

"""A manifest with its secrets and state, the workers run from it, and what they delivered."""

import base64
import fcntl
import json
import secrets
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from harness.database import Database
from harness.kafka import Kafka, Record
from harness.source import Endpoint
from harness.wait import PATIENCE
from harness.worker import BIN_DIR, Worker

NAMESPACE = "tests"


class Manifest:
    """What `vastcdc` needs on disk. It touches no server until a worker is spawned."""

    def __init__(
        self, folder: Path, endpoint: Endpoint, database: str, broker: str, delivery: str
    ) -> None:
        self.name = f"p{secrets.token_hex(5)}"
        self.folder = folder
        self.file = folder / "pipeline.yaml"
        self.state_dir = folder / "state"
        self.spill_dir = folder / "spill"
        self.checkpoint_file = self.state_dir / f"{NAMESPACE}.{self.name}.json"
        self.env = {"TMPDIR": str(self.spill_dir)}
        self.launcher: list[str] = []  # A command that ends by executing its arguments.
        self.bin_dir = BIN_DIR
        self.workers: list[Worker] = []
        self.runs: list[Worker] = []  # Those that stream, without `check` and the like.
        self.spec: dict[str, Any] = {}
        for subfolder in (self.state_dir, self.spill_dir):
            subfolder.mkdir(parents=True)
        self.connect_to(endpoint)
        self.configure(
            {
                "source.database": database,
                "tables.include": ["public.*"],
                "snapshot.mode": "Never",
                "kafka.brokers": broker.split(","),
                "kafka.delivery": delivery,
                "checkpoint.interval": "200ms",
            }
        )

    def configure(self, fields: Mapping[str, object]) -> None:
        """Sets fields of `spec` by their dotted paths. None removes one."""
        for path, value in fields.items():
            *parents, leaf = path.split(".")
            node = self.spec
            for parent in parents:
                node = node.setdefault(parent, {})
            if value is None:
                node.pop(leaf, None)
            else:
                node[leaf] = value
        document = {
            "apiVersion": "vastcdc.io/v1",
            "kind": "CdcPipeline",
            "metadata": {"name": self.name, "namespace": NAMESPACE},
            "spec": self.spec,
        }
        self.file.write_text(yaml.safe_dump(document, allow_unicode=True, sort_keys=False))

    def secret(self, key: str, value: str | bytes) -> dict[str, object]:
        """Stores a secret, and returns the reference to put in a field."""
        file = self.folder / "secrets/db" / key
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(value.encode() if isinstance(value, str) else value)
        return {"secretKeyRef": {"name": "db", "key": key}}

    def connect_to(self, endpoint: Endpoint) -> None:
        self.configure(
            {
                "source.host": endpoint.host,
                "source.port": endpoint.port,
                "source.replicationPort": endpoint.replication_port,
                "source.user": endpoint.user,
                "source.password": self.secret("password", endpoint.password),
                "source.tls.mode": endpoint.tls_mode,
                "source.tls.ca": endpoint.ca and self.secret("ca", endpoint.ca.read_text()),
            }
        )

    def spawn(self, *flags: str, command: str = "run") -> Worker:
        arguments: list[str | Path] = [command, "-f", self.file, "--state-dir", self.state_dir]
        arguments += ["--secrets-dir", self.folder / "secrets", *flags]
        folder = self.folder / f"run{len(self.workers)}"
        worker = Worker(arguments, folder, self.env, self.launcher, self.bin_dir)
        self.workers.append(worker)
        if command == "run":
            self.runs.append(worker)
        return worker

    def close(self) -> None:
        """Ends the workers and prints the last logs, which pytest shows if the test has failed."""
        for worker in self.workers:
            worker.kill()
        for number, worker in list(enumerate(self.workers))[-8:]:
            print(f"--- log of worker {number}\n{worker.log[-6000:]}")


def states_in(progress: Any) -> dict[str, Any]:
    """By subscription, what a stored progress has of it."""
    states = {"default": progress["state"]}
    if packed := progress.get("subscriptions"):
        text = subprocess.check_output(["zstd", "--decompress"], input=base64.b64decode(packed))
        states |= {name: tables["state"] for name, tables in json.loads(text)["byName"].items()}
    return states


def snapshots_in(progress: Any) -> list[dict[str, Any]]:
    """The copies and resyncs that a stored progress has as unfinished, and not as set aside."""
    states = [state for state in states_in(progress).values() if "missedSince" not in state]
    return [snapshot for state in states for snapshot in state["snapshots"].values()]


class KafkaPipeline(Manifest, ABC):
    """What is the same for every source."""

    schema = "public"  # Of the tables that a test names.

    def __init__(
        self, folder: Path, endpoint: Endpoint, database: str, kafka: Kafka, delivery: str
    ) -> None:
        super().__init__(folder, endpoint, database, kafka.address, delivery)
        self.kafka = kafka

    @abstractmethod
    def catch_up(self, timeout: float = PATIENCE) -> None:
        """Waits until the checkpoint covers every commit and copy so far; Kafka then has all."""

    def start(self, *flags: str) -> Worker:
        """Returns a worker that is streaming."""
        worker = self.spawn(*flags)
        worker.wait_for_log("streaming from")
        return worker

    def run_once(self, *flags: str) -> Worker:
        """Delivers what is waiting."""
        worker = self.spawn("--exit-when-caught-up", *flags)
        worker.succeeds()
        return worker

    def checkpoint(self) -> Any:
        return json.loads(self.checkpoint_file.read_text())

    def position(self) -> int:
        """The checkpoint's position, or 0 while there is none."""
        progress = self.checkpoint_file.exists() and self.checkpoint()["progress"]
        return int(progress["offset"]["sequence"]) if progress else 0

    def generation(self) -> int:
        return int(self.checkpoint()["progress"]["generation"])

    def snapshots(self) -> list[dict[str, Any]]:
        return snapshots_in(self.checkpoint()["progress"])

    def is_settled(self) -> bool:
        """Whether the checkpoint has no copy or resync, not even one that waits for its turn."""
        states = states_in(self.checkpoint()["progress"]).values()
        return not self.snapshots() and not any(
            state.get("deferred") for state in states if "missedSince" not in state
        )

    @contextmanager
    def checkpoint_unwritable(self) -> Iterator[None]:
        """A folder in the place of the draft stops root too, which permissions would not."""
        draft = self.checkpoint_file.with_suffix(".json.new")
        # Under the store's lock, no draft is being written.
        with self.checkpoint_file.with_suffix(".json.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            draft.unlink(missing_ok=True)
            draft.mkdir()
        try:
            yield
        finally:
            draft.rmdir()

    def topic(self, table: str = "t", schema: str = "") -> str:
        return f"{NAMESPACE}.{self.name}.{schema or self.schema}.{table}"

    def use_plain_names(self) -> None:
        """Replaces the derived names in Kafka with ones that a test can spell."""
        self.configure(
            {
                "kafka.stateTopic": f"{self.name}-state",
                "kafka.deadLetterTopic": f"{self.name}-dead",
                "kafka.transactionalId": self.name,
            }
        )

    def topics(self) -> set[str]:
        """Those that the default template can have made."""
        prefix = f"{NAMESPACE}.{self.name}."
        return {topic for topic in self.kafka.topics() if topic.startswith(prefix)}

    def records(self, table: str = "t", schema: str = "") -> list[Record]:
        """A table's records in stream order, after any running worker has caught up."""
        if self.runs and self.runs[-1].running:
            self.catch_up()
        records = self.kafka.read(self.topic(table, schema))
        return sorted(records, key=lambda record: record.position)

    def ids(self, table: str = "t", schema: str = "") -> list[int]:
        """The `id` of each of `records`."""
        return [int(record.key["id"]) for record in self.records(table, schema)]


class Pipeline(KafkaPipeline):
    def __init__(
        self, folder: Path, endpoint: Endpoint, database: Database, kafka: Kafka, delivery: str
    ) -> None:
        super().__init__(folder, endpoint, database.name, kafka, delivery)
        self.database = database

    def run_once(self, *flags: str) -> Worker:
        """The first run makes the publication and the slot."""
        worker = super().run_once(*flags)
        self.database.wait_until_slots_are_free()
        return worker

    def positions(self) -> tuple[int, int]:
        """The slot's position and the checkpoint's, read in that order."""
        return self.database.slot().confirmed, self.position()

    def catch_up(self, timeout: float = PATIENCE) -> None:
        end = self.database.wal_position()
        self.runs[-1].wait_for(
            "the checkpoint to reach the end of WAL",
            lambda: self.position() >= end and self.is_settled(),
            timeout,
        )

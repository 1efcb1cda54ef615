"""Kafka Connect with the real Debezium, as a judge of our messages and a rival in benchmarks."""

import json
import os
import secrets
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from harness.servers import Server
from harness.source import Endpoint
from harness.wait import PATIENCE, wait_for

Config = Mapping[str, object]


class Connect(Server):
    script = "connect"
    url: str

    @classmethod
    @contextmanager
    def running(
        cls,
        folder: Path,
        broker: str,
        *,
        distributed: bool = False,
        properties: Config | None = None,
        java_options: Sequence[str] | None = None,
    ) -> Iterator["Connect"]:
        """Exactly-once sources need `distributed`. The usual JVM options favour a quick start."""
        connect = cls(folder)
        arguments = [broker, "--distributed"] if distributed else [broker]
        arguments += [f"{name}={value}" for name, value in _as_texts(properties or {}).items()]
        java = {} if java_options is None else {"VASTCDC_TEST_CONNECT_JAVA": " ".join(java_options)}
        with mock.patch.dict(os.environ, java):
            connect.url = connect.up(*arguments)
        try:
            yield connect
        finally:
            connect.down()

    @property
    def pid(self) -> int:
        return int(self._run("pid"))

    @property
    def log(self) -> str:
        return (self.folder / "connect.log").read_text()

    def add(self, name: str, config: Config) -> None:
        self._call("PUT", f"{name}/config", _as_texts(config))

    def add_at(self, name: str, config: Config, offset: Config) -> None:
        """The connector goes on from `offset`, as if it had stopped there."""
        self._call(
            "POST", "", {"name": name, "config": _as_texts(config), "initial_state": "STOPPED"}
        )
        offsets = [{"partition": {"server": name}, "offset": offset}]
        self._call("PATCH", f"{name}/offsets", {"offsets": offsets})
        self._call("PUT", f"{name}/resume")

    def remove(self, name: str) -> None:
        self._call("DELETE", name)

    def check(self, name: str) -> None:
        """Fails with Java's trace if the connector or its task has failed."""
        status = self._call("GET", f"{name}/status")
        for part in [status["connector"], *status["tasks"]] if status else []:
            assert part["state"] != "FAILED", part["trace"]

    def wait_until_streaming(self, name: str) -> None:
        """The connector's slot, if it needs one, then exists, and its snapshot has been read."""
        signs = ("Processing messages", "Waiting for keepalive thread")

        def streams() -> bool:
            self.check(name)
            log = self.log
            return any(f"[{name}|task-0] {sign}" in log for sign in signs)

        wait_for(f"the connector {name} to stream", streams)

    def _call(self, method: str, path: str, body: object = None) -> Any:
        """None for what the worker does not know yet."""
        request = urllib.request.Request(
            f"{self.url}/connectors/{path}",
            None if body is None else json.dumps(body).encode(),
            {"Content-Type": "application/json"},
            method=method,
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=PATIENCE) as response:
                return json.loads(response.read() or "null")
        except urllib.error.HTTPError as error:
            if method == "GET" and error.code == 404:
                return None
            raise AssertionError(f"{method} {path}: {error.read().decode()}") from error


def debezium_config(
    name: str, endpoint: Endpoint, database: str, *, partitions: int = 1, schemas: bool = False
) -> dict[str, object]:
    """A connector of every table. `name` is its topics' prefix, its slot and its publication."""
    return {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "database.hostname": endpoint.host,
        "database.port": endpoint.port,
        "database.user": endpoint.user,
        "database.password": endpoint.password,
        "database.dbname": database,
        "database.sslmode": endpoint.tls_mode,
        "plugin.name": "pgoutput",
        "topic.prefix": name,
        "slot.name": name,
        "publication.name": name,
    } | _kafka_config(partitions, schemas)


def debezium_mysql_config(
    name: str, port: int, database: str, folder: Path, *, partitions: int = 1
) -> dict[str, object]:
    """A connector of one database. It logs in as root, and keeps its history in `folder`."""
    return {
        "connector.class": "io.debezium.connector.mysql.MySqlConnector",
        "database.hostname": "127.0.0.1",
        "database.port": port,
        "database.user": "root",
        "database.ssl.mode": "disabled",
        "database.server.id": 100_000 + secrets.randbelow(2**30),
        "database.include.list": database,
        "topic.prefix": name,
        "schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory",
        "schema.history.internal.file.filename": folder / f"{name}.history",
        "schema.history.internal.store.only.captured.databases.ddl": True,
    } | _kafka_config(partitions, schemas=False)


def _kafka_config(partitions: int, schemas: bool) -> dict[str, object]:
    return {
        "topic.creation.default.replication.factor": 1,
        "topic.creation.default.partitions": partitions,
        "key.converter": "org.apache.kafka.connect.json.JsonConverter",
        "key.converter.schemas.enable": schemas,
        "value.converter": "org.apache.kafka.connect.json.JsonConverter",
        "value.converter.schemas.enable": schemas,
        "value.converter.replace.null.with.default": False,
    }


def _as_texts(config: Config) -> dict[str, str]:
    return {
        name: json.dumps(value) if isinstance(value, bool) else str(value)
        for name, value in config.items()
    }

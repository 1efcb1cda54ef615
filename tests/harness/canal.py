"""The real Canal, reading a test's database."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from harness.kafka import Kafka
from harness.mysql import IS_MARIADB, MysqlDatabase, MysqlPipeline
from harness.servers import ROOT
from harness.wait import PATIENCE, wait_for
from harness.worker import Worker

ZONE = "Asia/Shanghai"
PASSWORD = "canal"


class Canal:
    """An instance that begins where the binlog ends now, and writes to one topic."""

    def __init__(self, folder: Path, database: MysqlDatabase, kafka: Kafka, topic: str) -> None:
        folder.mkdir()
        self.database = database
        self.properties = folder / "instance.properties"
        self.meta = folder / "meta.dat"
        self.log = folder / "log"
        self.user = database.create_account("REPLICATION SLAVE, REPLICATION CLIENT")
        database.execute(f"ALTER USER {self.user} IDENTIFIED BY '{PASSWORD}'")
        file, position = database.binlog_end()
        self.settings: dict[str, object] = {}
        self.configure(
            {
                "canal.instance.master.address": f"127.0.0.1:{database.server.port}",
                "canal.instance.master.journal.name": file,
                "canal.instance.master.position": position,
                "canal.instance.dbUsername": self.user,
                "canal.instance.dbPassword": PASSWORD,
                "canal.instance.filter.regex": rf"{database.name}\..*",
                "canal.instance.filter.query.dml": "true",
                "canal.mq.topic": topic,
                "kafka.bootstrap.servers": kafka.address,
            }
        )

    def configure(self, settings: Mapping[str, object]) -> None:
        self.settings |= settings
        lines = "".join(f"{key}={value}\n" for key, value in self.settings.items())
        self.properties.write_text(lines.replace("\\", "\\\\"))

    def follow_gtids(self) -> None:
        # Canal fails on the empty list of GTIDs in MariaDB's first file.
        self.database.execute("FLUSH BINARY LOGS")
        variable = "gtid_binlog_pos" if IS_MARIADB else "gtid_executed"
        gtids = self.database.value(f"SELECT @@global.{variable}")
        self.configure({"canal.instance.gtidon": "true", "canal.instance.master.gtid": gtids})

    def cursor(self) -> int | None:
        """The position of the last event that Kafka has acknowledged."""
        try:
            (client,) = json.loads(self.meta.read_text())["clientDatas"]
            return int(client["cursor"]["postion"]["position"])
        except (FileNotFoundError, KeyError, ValueError):  # Canal writes the file in place.
            return None

    def run_once(self) -> None:
        """Delivers what is waiting. The binlog's last event must be one that Canal sends."""
        file, _ = self.database.binlog_end()
        last = self.database.rows(f"SHOW BINLOG EVENTS IN '{file}'")[-1][1]
        with self._running() as process:

            def has_failed() -> bool:
                return process.poll() is not None or b" ERROR " in self.log.read_bytes()

            # The first run also fetches the jars.
            wait_for(
                "Canal to reach the end of the binlog",
                lambda: has_failed() or self.cursor() == last,
                4 * PATIENCE,
            )
            assert not has_failed()

    @contextmanager
    def _running(self) -> Iterator[subprocess.Popen[bytes]]:
        with self.log.open("wb") as log:
            process = subprocess.Popen(
                [ROOT / "tests/env/canal", self.properties],
                env=os.environ | {"TZ": ZONE},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            print(f"--- log of Canal\n{self.log.read_text(errors='replace')[:6000]}")


def take_over(pipeline: MysqlPipeline, canal: Canal) -> Any:
    """Gives the pipeline the imported settings but for the login. Returns its startAt."""
    files = [canal.properties, canal.meta]
    arguments: list[str | Path] = ["import-canal", "--engine", "mysql", "--time-zone", ZONE, *files]
    command = Worker(arguments, pipeline.folder / "import", {}, [], pipeline.bin_dir)
    command.succeeds()
    spec = yaml.safe_load(command.output)["spec"]
    assert spec["source"]["user"] == canal.user
    spec["source"] |= {name: pipeline.spec["source"][name] for name in ("user", "password")}
    pipeline.configure(spec)
    return spec["source"]["startAt"]

"""Drains of one part of a MySQL binlog, where every contender starts."""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

from bench.canal import time_canal
from bench.contenders import (
    DEBEZIUM_FOR_RATE,
    DEBEZIUM_LIKE_OURS,
    OURS_LIKE_DEBEZIUM,
    PARTITIONS,
    time_command,
    time_connector,
)
from bench.mysql_workloads import MysqlWorkload
from bench.races import medians, turns
from bench.stage import Stage
from bench.usage import Cost
from bench.workloads import Totals
from harness.connect import Connect, debezium_mysql_config
from harness.mysql import VERSION, MysqlDatabase, MysqlPipeline
from harness.pipeline import NAMESPACE
from harness.servers import MysqlServer

MYSQL_SETTINGS = ["innodb-buffer-pool-size=1G", "loose-innodb-log-file-size=512M"]
FOR_CANAL = "loose-mysql-native-password=ON"  # It knows no other way to log in.


@dataclass(frozen=True)
class Backlog:
    """A workload that waits in the binlog."""

    db: MysqlDatabase
    file: str
    position: int
    end: tuple[str, int]
    totals: Totals


@dataclass(frozen=True)
class Track:
    stage: Stage
    server: MysqlServer
    connect: Connect

    @classmethod
    @contextmanager
    def set_up(cls, stage: Stage) -> Iterator["Track"]:
        server = MysqlServer(stage.new_folder())
        server.up(VERSION, *MYSQL_SETTINGS, FOR_CANAL)
        try:
            with stage.connect() as connect:
                yield cls(replace(stage, server_pid=server.pid), server, connect)
        finally:
            server.down()

    def race(self, workload: MysqlWorkload, only: str, rounds: int) -> dict[str, Cost]:
        """The medians of each contender whose name matches `only`."""
        as_debezium: list[MysqlPipeline] = []
        as_canal: list[MysqlPipeline] = []
        everyone: dict[str, Callable[[Backlog], Cost]] = {
            "VastCDC, debezium format": partial(self.vastcdc, as_debezium),
            "Debezium": self.debezium,
            "VastCDC, canal format": partial(self.vastcdc, as_canal),
            "Canal": self.canal,
        }
        drains = {name: drain for name, drain in everyone.items() if re.search(only, name)}
        with MysqlDatabase.create(self.server) as db:
            workload.prepare(db)
            for _ in range(rounds):
                as_debezium.append(self.begin_pipeline(db, OURS_LIKE_DEBEZIUM))
                as_canal.append(self.begin_pipeline(db, {}))
            start = db.binlog_end()
            workload.write(db)
            backlog = Backlog(db, *start, db.binlog_end(), workload)
            if "Debezium" in drains:
                print("  warming up", flush=True)
                self.debezium(backlog)
            runs = ((name, drains[name](backlog)) for name in turns([*drains], rounds))
            return medians(runs, workload.records)

    def begin_pipeline(self, db: MysqlDatabase, fields: Mapping[str, object]) -> MysqlPipeline:
        """With `startAt` instead, it would first read the whole backlog to look for DDL."""
        pipeline = MysqlPipeline(self.stage.new_folder(), db, self.stage.kafka, "ExactlyOnce")
        pipeline.configure({"checkpoint.interval": None, "snapshot.mode": "Never", **fields})
        pipeline.run_once()
        return pipeline

    def vastcdc(self, waiting: list[MysqlPipeline], backlog: Backlog) -> Cost:
        pipeline = waiting.pop()
        cost = self.stage.metered(lambda: time_command(pipeline, "run", "--exit-when-caught-up"))
        self._check(f"{NAMESPACE}.{pipeline.name}.", backlog)
        return cost

    def debezium(self, backlog: Backlog) -> Cost:
        name, database = f"d{secrets.token_hex(5)}", backlog.db.name
        topic = f"{name}.{database}.t0"
        self.stage.kafka.create_topic(topic, PARTITIONS)
        config = debezium_mysql_config(name, self.server.port, database, self.connect.folder)
        config |= DEBEZIUM_FOR_RATE | DEBEZIUM_LIKE_OURS
        # It reads the tables' definitions, and then streams from its offset.
        config |= {"snapshot.mode": "recovery", "include.schema.changes": False}
        offset = {"file": backlog.file, "pos": backlog.position}
        start = partial(self.connect.add_at, name, config, offset)
        cost = self.stage.metered(
            lambda: time_connector(self.stage, self.connect, topic, backlog.totals, start)
        )
        self.connect.remove(name)
        self._check(f"{name}.", backlog)
        return cost

    def canal(self, backlog: Backlog) -> Cost:
        topic = f"c{secrets.token_hex(5)}"
        self.stage.kafka.create_topic(topic, PARTITIONS)
        backlog.db.execute(
            f"CREATE USER {topic} IDENTIFIED WITH mysql_native_password BY '{topic}'",
            f"GRANT SELECT, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {topic}",
        )
        settings = {
            "canal.instance.dbUsername": topic,
            "canal.instance.dbPassword": topic,
            "canal.instance.master.address": f"127.0.0.1:{self.server.port}",
            "canal.instance.master.journal.name": backlog.file,
            "canal.instance.master.position": backlog.position,
            "canal.instance.filter.query.ddl": "true",  # The contenders' accounts come later.
            "canal.instance.filter.regex": f"{backlog.db.name}.t0",
        }
        cost = self.stage.metered(lambda: time_canal(self.stage, topic, settings, backlog.end))
        self._check(topic, backlog, "rows")
        return cost

    def _check(self, prefix: str, backlog: Backlog, mode: str = "count") -> None:
        self.stage.require_all(prefix, backlog.totals, mode)
        self.stage.delete_topics(prefix)

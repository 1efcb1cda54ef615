"""A MySQL or MariaDB database, and a pipeline that reads it."""

import os
import secrets
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import pymysql
from pymysql.constants import CLIENT

from harness.copies import Rows, replay
from harness.kafka import Kafka
from harness.pipeline import KafkaPipeline
from harness.servers import MysqlServer
from harness.source import Endpoint
from harness.wait import PATIENCE, wait_for

VERSION = os.environ.get("VASTCDC_TEST_MYSQL", "8.4")
IS_MARIADB = VERSION == "mariadb"
PASSWORD = "it's a 密码"
WITH_GTIDS = () if IS_MARIADB else ("gtid-mode=ON", "enforce-gtid-consistency=ON")


class MysqlDatabase:
    """A session of root. With a name, that is its current database."""

    def __init__(self, server: MysqlServer, name: str | None = None) -> None:
        self.server = server
        self.name = name or ""
        self.reconnect()

    @classmethod
    def create(cls, server: MysqlServer) -> Self:
        name = f"db{secrets.token_hex(5)}"
        with cls(server) as admin:
            admin.execute(f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
        return cls(server, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def reconnect(self) -> None:
        self.connection = pymysql.connect(
            host="127.0.0.1",
            port=self.server.port,
            user="root",
            database=self.name or None,
            autocommit=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
        )

    def close(self) -> None:
        if self.connection.open:
            self.connection.close()

    def another_session(self) -> "MysqlDatabase":
        return MysqlDatabase(self.server, self.name)

    def execute(self, *statements: str | bytes) -> None:
        for statement in statements:
            self.connection.query(statement)
            while self.connection._result and self.connection._result.has_next:  # type: ignore[attr-defined]
                self.connection.next_result()

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        with self.connection.cursor() as cursor:
            cursor.execute(query)
            return list(cursor.fetchall())

    def value(self, query: str) -> Any:
        return self.rows(query)[0][0]

    def create_table(self, name: str = "t", columns: str = "id int PRIMARY KEY, v text") -> None:
        self.execute(f"CREATE TABLE {name} ({columns})")

    def insert(self, *ids: int, table: str = "t") -> None:
        """Each in a transaction of its own."""
        self.execute(*(f"INSERT INTO {table} (id) VALUES ({id_})" for id_ in ids))

    def fill(self, rows: int, table: str = "t") -> None:
        for first in range(1, rows + 1, 10_000):
            ids = range(first, min(first + 10_000, rows + 1))
            values = ",".join(f"({id_}, 'v{id_}')" for id_ in ids)
            self.execute(f"INSERT INTO {table} VALUES {values}")

    def table_rows(self, table: str = "t", columns: Sequence[str] = ("id", "v")) -> Rows:
        texts = ", ".join(f"CAST({column} AS CHAR)" for column in columns)
        return Counter(self.rows(f"SELECT {texts} FROM {table}"))

    def binlog_end(self) -> tuple[str, int]:
        is_renamed = VERSION in ("8.4", "9")
        file, position, *_ = self.rows(
            "SHOW BINARY LOG STATUS" if is_renamed else "SHOW MASTER STATUS"
        )[0]
        return file, position

    def purge_binlog(self) -> None:
        """A reader that has just gone, or a recent commit, can hold a file for a moment."""

        def is_purged() -> bool:
            self.execute(f"PURGE BINARY LOGS TO '{self.binlog_end()[0]}'")
            return len(self.rows("SHOW BINARY LOGS")) == 1

        self.execute("FLUSH BINARY LOGS")
        wait_for("the binlog to be purged", is_purged)

    def create_account(self, rights: str = "REPLICATION SLAVE, REPLICATION CLIENT, PROCESS") -> str:
        """With no more than the manual asks for. Returns its name."""
        user = f"cdc{secrets.token_hex(4)}"
        self.execute(
            f"CREATE USER {user} IDENTIFIED BY {self.connection.escape(PASSWORD)}",
            f"GRANT {rights} ON *.* TO {user}",
            f"GRANT SELECT ON {self.name}.* TO {user}",
        )
        return user


class MysqlPipeline(KafkaPipeline):
    """Takes every table of its database, with the default `snapshot.mode`."""

    def __init__(self, folder: Path, database: MysqlDatabase, kafka: Kafka, delivery: str) -> None:
        self.user = database.create_account()
        endpoint = Endpoint("127.0.0.1", database.server.port, self.user, PASSWORD)
        super().__init__(folder, endpoint, database.name, kafka, delivery)
        self.database = database
        self.schema = database.name
        self.configure(
            {
                "source.engine": "mysql",
                "source.database": None,
                "snapshot.mode": None,
                "tables.include": [f"{database.name}.*"],
            }
        )

    def reached(self) -> tuple[str, int]:
        """The checkpoint's file and position."""
        progress = self.checkpoint_file.exists() and self.checkpoint()["progress"]
        if not progress:
            return "", 0
        file, _, position = progress["offset"]["token"].split()[0].partition(":")
        return file, int(position)

    def catch_up(self, timeout: float = PATIENCE) -> None:
        end = self.database.binlog_end()
        self.runs[-1].wait_for(
            "the checkpoint to reach the end of the binlog",
            lambda: self.reached() >= end and self.is_settled(),
            timeout,
        )

    def assert_replay_is_the_table(
        self, table: str = "t", columns: Sequence[str] = ("id", "v")
    ) -> None:
        replayed, there = replay(self.records(table)), self.database.table_rows(table, columns)
        lacking, surplus = list(there - replayed), list(replayed - there)
        assert (lacking[:5], surplus[:5]) == ([], [])

"""A consumer that keeps a MySQL database equal to the source, from Canal's messages and DDL."""

from collections import Counter
from collections.abc import Iterable

import pymysql

from ddl.catalog import read_tables
from ddl.checker import table_rows
from ddl.messages import FORMATS, Message
from harness.database import Database


class Mirror:
    """Runs each statement as it comes, in strict mode. An UPDATE sets only what `old` has."""

    def __init__(self, port: int, name: str) -> None:
        self._connection = pymysql.connect(
            host="127.0.0.1", port=port, user="root", autocommit=True
        )
        self._applied = 0
        self.run("SET sql_mode = 'STRICT_ALL_TABLES'")
        self.run(f"CREATE DATABASE {name}")
        self.run(f"USE {name}")

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, values: Iterable[object] | None = None) -> list[tuple[object, ...]]:
        with self._connection.cursor() as cursor:
            try:
                cursor.execute(sql, None if values is None else tuple(values))
            except pymysql.Error as error:
                raise AssertionError(f"{sql} with {values}: {error}") from None
            return list(cursor.fetchall())

    def follow(self, messages: list[Message]) -> None:
        """Applies those that are new since the last call."""
        for message in messages[self._applied :]:
            self._apply(message)
        self._applied = len(messages)

    def _apply(self, message: Message) -> None:
        if message.sql:
            self.run(message.sql)
            return
        table, types = f"`{message.table}`", self.columns(message.table)

        def marks(form: str, names: Iterable[str], separator: str) -> str:
            """Canal gives an enum's value as its number."""
            return separator.join(
                form.format(name, "%s + 0" if types[name].startswith("enum") else "%s")
                for name in names
            )

        known = message.key or list(message.before)
        where = f"WHERE {marks('`{}` <=> {}', known, ' AND ')} LIMIT 1"
        old = [message.before.get(name) for name in known]
        if message.type == "INSERT":
            sql = f"REPLACE INTO {table} SET {marks('`{}` = {}', message.after, ', ')}"
            self.run(sql, message.after.values())
        elif message.type == "DELETE":
            self.run(f"DELETE FROM {table} {where}", old)
        elif message.changed:
            sql = f"UPDATE {table} SET {marks('`{}` = {}', message.changed, ', ')} {where}"
            self.run(sql, [message.after[name] for name in message.changed] + old)

    def columns(self, table: str) -> dict[str, str]:
        return {str(row[0]): str(row[1]) for row in self.run(f"SHOW COLUMNS FROM `{table}`")}

    def find_differences(self, db: Database) -> list[str]:
        tables = {name: table for name, table in read_tables(db).items() if name[0] == "t"}
        mirrored = {str(row[0]) for row in self.run("SHOW TABLES")}
        found = [f"only one side has {name}" for name in mirrored ^ set(tables)]
        for name in mirrored & set(tables):
            table = tables[name]
            if set(self.columns(name)) != {column.name for column in table.columns}:
                found.append(f"MySQL's {name} has the columns {self.columns(name)}")
                continue
            texts = ", ".join(
                f"CAST({column.name}{' + 0' * (column.type == 'enum')} AS CHAR)"
                for column in table.columns
            )
            rows = Counter(self.run(f"SELECT {texts} FROM {name}"))
            there = table_rows(db, table, FORMATS["canal"])
            if rows != there:
                found.append(f"MySQL's {name} lacks {there - rows} and has {rows - there}")
        return found

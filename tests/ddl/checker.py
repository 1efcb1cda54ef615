"""Replays the topics as consumers would, and compares the result with the tables."""

from collections import Counter
from collections.abc import Iterable
from itertools import product

from ddl.catalog import Table, read_labels, read_tables
from ddl.kinds import TABLE_NAMES
from ddl.messages import Format, Message, Row
from harness.database import Database
from harness.pipeline import Pipeline

Rows = Counter[tuple[object, ...]]


def read_messages(pipeline: Pipeline, format_: Format) -> list[Message]:
    """Of all tables, in stream order, each once."""
    records = {
        (record.position, record.topic): record
        for topic in pipeline.topics()
        for record in pipeline.kafka.read(topic)
    }
    return [message for _, record in sorted(records.items()) for message in format_.read(record)]


def table_rows(db: Database, table: Table, format_: Format) -> Rows:
    labels = read_labels(db)
    texts = ", ".join(f"{column.name}::text" for column in table.columns)
    return Counter(
        tuple(
            None if text is None else format_.show(column.type, text, labels)
            for column, text in zip(table.columns, row, strict=True)
        )
        for row in db.rows(f"SELECT {texts} FROM {table.name}")
    )


class Consumer:
    """Applies each message as it comes. An update of a key that it lacks does nothing."""

    def __init__(self, *, named_only: bool) -> None:
        self._named_only = named_only  # An update sets only the columns that it names as changed.
        self._rows: list[tuple[list[str], Row]] = []

    def apply(self, message: Message) -> None:
        former = self._take(message, message.before) if message.before else None
        if not message.after or (message.key and message.before and former is None):
            return
        row = message.after
        if former and self._named_only and message.key and message.changed is not None:
            row = former | {name: row[name] for name in message.changed}
        if message.key:
            self._take(message, row)
        self._rows.append((message.key, row))

    def rows(self, names: list[str]) -> Rows:
        return Counter(tuple(map(row.get, names)) for _, row in self._rows)

    def _take(self, message: Message, wanted: Row) -> Row | None:
        names = message.key or wanted
        found = [
            entry
            for entry in self._rows
            if set(entry[0]) == set(message.key)
            and all(entry[1].get(name) == wanted[name] for name in names)
        ]
        if not found:
            return None
        # wal2json leaves NULLs out of an old row, and a row can have columns that are gone.
        best = min(
            found,
            key=lambda entry: (
                sum(v is not None and name not in wanted for name, v in entry[1].items()),
                entry[1].keys() != wanted.keys(),
            ),
        )
        self._rows.remove(best)
        return best[1]


def since_emptied(messages: Iterable[Message], name: str) -> list[Message]:
    kept: list[Message] = []
    for message in messages:
        if (message.type == "RENAME" and message.sql.split("`")[1] == name) or (
            message.table == name and message.type in ("TRUNCATE", "ERASE")
        ):
            kept = []
        elif message.table == name:
            kept.append(message)
    return kept


def find_differences(db: Database, messages: list[Message], format_: Format) -> list[str]:
    tables, found = read_tables(db), []
    for name, named_only in product(TABLE_NAMES, (False, True)):
        consumer = Consumer(named_only=named_only)
        for message in since_emptied(messages, name):
            consumer.apply(message)
        table = tables.get(name)
        names = [column.name for column in table.columns] if table else ["id", "nr"]
        rows, there = consumer.rows(names), table_rows(db, table, format_) if table else Counter()
        if rows != there:
            found.append(
                f"{name}{names}{', by named columns,' * named_only} lacks {list(there - rows)[:4]}"
                f" and has too many {list(rows - there)[:4]}"
            )
    return found

"""Replays the topics as consumers would, and compares the result with the tables."""

from collections import Counter
from collections.abc import Iterable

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


def by_key(messages: Iterable[Message], *, named_only: bool) -> list[Row]:
    """What stands under each record key. An update of a key that it lacks does nothing."""
    rows: dict[frozenset[tuple[str, object]], Row] = {}
    for message in (message for message in messages if message.key):
        old, new = (
            frozenset((name, row.get(name)) for name in message.key)
            for row in (message.before, message.after)
        )
        former = rows.pop(old, None) if message.before else None
        if message.type == "INSERT":
            rows[new] = message.after
        elif message.type == "UPDATE" and former is not None:
            named = {name: message.after[name] for name in message.changed or []}
            rows[new] = former | named if named_only and message.changed is not None else message.after
    return list(rows.values())


def by_values(messages: Iterable[Message], names: list[str]) -> Rows:
    """For a table without a key, whose rows are told apart by these columns."""
    rows: Rows = Counter()
    for message in (message for message in messages if not message.key):
        if message.before:
            rows -= Counter([tuple(map(message.before.get, names))])
        if message.after:
            rows[tuple(map(message.after.get, names))] += 1
    return rows


def since_emptied(messages: Iterable[Message], name: str) -> list[Message]:
    kept: list[Message] = []
    for message in messages:
        if message.type == "RENAME" and message.sql.split("`")[1] == name:
            kept = []
        elif message.table == name:
            kept = [] if message.type in ("TRUNCATE", "ERASE") else [*kept, message]
    return kept


def find_differences(db: Database, messages: list[Message], format_: Format) -> list[str]:
    tables, found = read_tables(db), []
    for name in TABLE_NAMES:
        own, table = since_emptied(messages, name), tables.get(name)
        there = table_rows(db, table, format_) if table else Counter()
        keyed = bool(table and table.key)
        keyless = [list(m.before | m.after) for m in own if not m.key and (m.before or m.after)]
        # The last columns that it had without a key.
        last_names = keyless[-1] if keyless else []
        names = [column.name for column in table.columns] if table else last_names
        replays = {
            f"by key{words}": Counter(tuple(map(row.get, names)) for row in by_key(own, named_only=n))
            for words, n in (("", False), (" and named columns", True))
        }
        wanted = dict.fromkeys(replays, there if keyed else Counter())
        replays["by values"] = by_values(own, last_names if keyed else names)
        wanted["by values"] = Counter() if keyed else there
        found += [
            f"{name}{names} {how}: lacks {list((wanted[how] - rows).elements())[:4]},"
            f" has too many {list((rows - wanted[how]).elements())[:4]}"
            for how, rows in replays.items()
            if rows != wanted[how]
        ]
    return found

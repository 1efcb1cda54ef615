"""Reads the database and the topics into what the checker takes."""

import json
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

from chaos.checker import Change, Row, Seen, Truth
from chaos.transaction import Session
from chaos.workload import TABLES
from harness.pipeline import KafkaPipeline


def _compact(row: Mapping[str, object]) -> Row:
    """Long values become digests, so that a long run fits in memory."""
    texts = {name: str(value) for name, value in row.items()}
    return {n: t if len(t) < 100 else sha256(t.encode()).hexdigest() for n, t in texts.items()}


def read_truth(database: Session) -> Truth:
    journal = database.rows("SELECT n, changes FROM truth.journal ORDER BY n")
    assert [n for n, _ in journal] == list(range(1, len(journal) + 1)), "the journal has a hole"
    tables = {}
    for table, more in TABLES.items():
        names = ["id", "stamp", *(column.split()[0] for column in more.split(",")[1:])]
        values = database.rows(f"SELECT {', '.join(names)} FROM {table}")
        rows = (dict(zip(names, row, strict=True)) for row in values)
        tables[table] = {str(row["id"]): _compact(row) for row in rows}
    return Truth([[Change(*change) for change in json.loads(text)] for _, text in journal], tables)


def read_topics(pipeline: KafkaPipeline, schema: str = "") -> Iterator[Seen]:
    for table in TABLES:
        message: Any
        for message in pipeline.kafka.messages(pipeline.topic(table, schema)):
            value = json.loads(message.value())
            (row,) = value["data"]
            yield Seen(
                change=Change(value["table"], value["type"], row["stamp"]),
                partition=message.partition(),
                offset=message.offset(),
                position=dict(message.headers())["vastcdc-position"].decode(),
                key=json.loads(message.key())["id"],
                row=_compact(row),
            )

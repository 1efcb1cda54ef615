"""Reads the records of each format, by the formats' own specifications."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from harness.kafka import Record

Row = dict[str, Any]
CANAL_EVENTS = dict(
    enumerate(
        [
            "-",
            "INSERT",
            "UPDATE",
            "DELETE",
            "CREATE",
            "ALTER",
            "ERASE",
            "QUERY",
            "TRUNCATE",
            "RENAME",
            "CINDEX",
            "DINDEX",
        ]
    )
)


@dataclass(frozen=True)
class Message:
    table: str
    type: str  # Canal's word for it.
    key: list[str] = field(default_factory=list)
    before: Row = field(default_factory=dict)
    after: Row = field(default_factory=dict)
    changed: list[str] | None = None  # Where the format names them.
    sql: str = ""

    def __str__(self) -> str:
        return f"{self.table} {self.type} {self.sql or self.key} {self.before} {self.after}"


def canal(record: Record) -> Iterator[Message]:
    value = record.value
    table, type_, key = value["table"], value["type"], value["pkNames"] or []
    if value["isDdl"]:
        yield Message(table, type_, sql=value["sql"])
    for number, row in enumerate(value["data"] or []):
        old = value["old"][number] if type_ == "UPDATE" else {}
        before, after = {} if type_ == "INSERT" else row | old, {} if type_ == "DELETE" else row
        yield Message(table, type_, key, before, after, list(old))


def protobuf(data: bytes) -> dict[int, list[Any]]:
    """Each field's numbers or bytes."""
    stream = iter(data)

    def varint(byte: int) -> int:
        return byte if byte < 128 else byte - 128 + 128 * varint(next(stream))

    fields: dict[int, list[Any]] = {}
    for first in stream:
        tag, number = varint(first), varint(next(stream))
        value = bytes(next(stream) for _ in range(number)) if tag & 7 == 2 else number
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def canal_protobuf(record: Record) -> Iterator[Message]:
    entry = protobuf(protobuf(protobuf(record.raw_value or b"")[5][0])[2][0])
    table, change = protobuf(entry[1][0])[9][0].decode(), protobuf(entry[3][0])
    type_ = CANAL_EVENTS[change[2][0]]
    if change[10][0]:
        yield Message(table, type_, sql=change[11][0].decode())
    for row in map(protobuf, change.get(12, [])):
        before, after = (
            {c[3][0].decode(): c for c in map(protobuf, row.get(n, []))} for n in (1, 2)
        )
        values = [
            {name: None if c[6][0] else c.get(8, [b""])[0].decode() for name, c in image.items()}
            for image in (before, after)
        ]
        key = [name for name, cell in (after or before).items() if 4 in cell]
        changed = [name for name, cell in after.items() if 5 in cell]
        yield Message(table, type_, key, values[0], values[1], changed)


def debezium(record: Record) -> Iterator[Message]:
    if (value := record.value) is not None:
        words = {"c": "INSERT", "r": "INSERT", "u": "UPDATE", "d": "DELETE", "t": "TRUNCATE"}
        key = record.key or {}
        before = value["before"] or (key if value["op"] == "u" else {})
        yield Message(
            value["source"]["table"], words[value["op"]], list(key), before, value["after"] or {}
        )


def wal2json(record: Record) -> Iterator[Message]:
    value = json.loads(record.raw_value or b"", parse_float=Decimal)
    if "action" in value:
        words = {"I": "INSERT", "U": "UPDATE", "D": "DELETE", "T": "TRUNCATE"}
        before, after = (
            {c["name"]: c["value"] for c in value.get(n, [])} for n in ("identity", "columns")
        )
        if before:  # It leaves NULLs out.
            before = dict.fromkeys(after) | before
        key = [column["name"] for column in value.get("pk", [])]
        yield Message(value["table"], words[value["action"]], key, before, after)
    for change in value.get("change", []):
        old = change.get("oldkeys", {})
        before = dict(zip(old.get("keynames", []), old.get("keyvalues", []), strict=True))
        after = dict(
            zip(change.get("columnnames", []), change.get("columnvalues", []), strict=True)
        )
        if before:
            before = dict.fromkeys(after) | before
        key = change.get("pk", {}).get("pknames", [])
        yield Message(change["table"], change["kind"].upper(), key, before, after)


def as_canal(type_: str, text: str, labels: list[str]) -> object:
    if type_ == "enum":
        return str(labels.index(text) + 1)
    return str(int(text in ("true", "1"))) if type_ == "bool" else text


def as_debezium(type_: str, text: str, labels: list[str]) -> object:
    if type_.startswith("int"):
        return int(text)
    return text in ("true", "1") if type_ == "bool" else text


def as_wal2json(type_: str, text: str, labels: list[str]) -> object:
    return Decimal(text) if type_ == "numeric" else as_debezium(type_, text, labels)


@dataclass(frozen=True)
class Format:
    fields: dict[str, object]  # Of the manifest.
    read: Callable[[Record], Iterator[Message]]
    show: Callable[[str, str, list[str]], object]  # A value of a type, from the server's text.
    one_topic: bool = False


WAL2JSON: dict[str, object] = {"kafka.format": "wal2json", "kafka.wal2json.includePk": True}
FORMATS = {
    "canal": Format({}, canal, as_canal),
    "canal-ddl": Format({"kafka.canal.ddl": True}, canal, as_canal),
    "canal-protobuf": Format(
        {"kafka.canal.flatMessage": False, "kafka.canal.truncate": False}, canal_protobuf, as_canal
    ),
    "debezium": Format({"kafka.format": "debezium"}, debezium, as_debezium),
    "wal2json-2": Format(WAL2JSON, wal2json, as_wal2json),
    "wal2json-1": Format(
        WAL2JSON | {"kafka.wal2json.formatVersion": 1, "kafka.partitions": 1},
        wal2json,
        as_wal2json,
        one_topic=True,
    ),
}

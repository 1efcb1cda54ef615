"""Turns PostgreSQL's pgoutput messages into those that openGauss sends for the same changes."""

import re
import struct
from dataclasses import dataclass

_FRACTIONAL_TYPES = {700, 701, 1700}  # float4, float8 and numeric.
_LEADING_ZERO = re.compile(rb"^(t-?)0(?=\.0*[1-9])")
_DDL = b'{"fmt": "ALTER TABLE %{identity}D"}'
_ADDRESSES = b"Shost=192.0.2.1,192.0.2.2 port=5432,5432\0"

# Each value is its tag (`n`, `u` or `t`) followed by any text, without the length.
Tuple = list[bytes]


@dataclass(frozen=True)
class Column:
    is_key: bool
    type_oid: int


class Translator:
    """Serves one stream, since it must remember the relations."""

    def __init__(self) -> None:
        self._relations: dict[bytes, list[Column]] = {}
        self._begin = b""
        self._addresses_sent = False

    def translate(self, message: bytes) -> list[bytes]:
        match message[:1]:
            case b"B":
                self._begin = message[:17] + bytes(4) + message[17:]  # The xid has 8 bytes.
                return [self._begin]
            case b"R":
                self._relations[message[1:5]] = _parse_columns(message)
                # A relation is described again after DDL, which is when a real `L` would come.
                ddl = b"L\1" + self._begin[1:9] + b"deparse\0" + struct.pack(">Q", len(_DDL)) + _DDL
                return [self._begin, ddl, message]
            case b"I" | b"U" | b"D":
                return [self._translate_row(message)]
            case b"C" if not self._addresses_sent:
                self._addresses_sent = True
                return [message, _ADDRESSES]
            case _:
                return [message]

    def _translate_row(self, message: bytes) -> bytes:
        columns = self._relations[message[1:5]]
        tuples = parse_tuples(message)
        if b"O" in tuples and b"N" in tuples:
            # openGauss never says "unchanged". Only a whole old row tells what it would send.
            pairs = zip(tuples[b"O"], tuples[b"N"], strict=True)
            tuples[b"N"] = [old if new == b"u" else new for old, new in pairs]
        elif message[:1] == b"U" and len(tuples) == 1:
            key = [v if c.is_key else b"n" for c, v in zip(columns, tuples[b"N"], strict=True)]
            if b"u" not in key:
                tuples = {b"K": key} | tuples
        for values in tuples.values():
            for index, column in enumerate(columns):
                if column.type_oid in _FRACTIONAL_TYPES:
                    values[index] = _LEADING_ZERO.sub(rb"\1", values[index])
        return message[:5] + pack_tuples(tuples)


def _parse_columns(relation: bytes) -> list[Column]:
    rest = relation[5:].split(b"\0", 2)[2][3:]  # Past the names, the identity and the count.
    columns = []
    while rest:
        flags, rest = rest[0], rest[1:].partition(b"\0")[2]
        columns.append(Column(bool(flags & 1), int.from_bytes(rest[:4])))
        rest = rest[8:]
    return columns


def parse_tuples(row: bytes) -> dict[bytes, Tuple]:
    """The tuples of an insert, update or delete, under their tags `K`, `O` and `N`."""
    tuples: dict[bytes, Tuple] = {}
    at = 5
    while at < len(row):
        values = tuples[row[at : at + 1]] = []
        count = int.from_bytes(row[at + 1 : at + 3])
        at += 3
        for _ in range(count):
            value = row[at : at + 1]
            at += 1
            if value not in b"nu":
                end = at + 4 + int.from_bytes(row[at : at + 4])
                value += row[at + 4 : end]
                at = end
            values.append(value)
    return tuples


def pack_tuples(tuples: dict[bytes, Tuple]) -> bytes:
    parts = []
    for tag, values in tuples.items():
        parts.append(tag + len(values).to_bytes(2))
        parts += [
            v if v in (b"n", b"u") else v[:1] + (len(v) - 1).to_bytes(4) + v[1:] for v in values
        ]
    return b"".join(parts)

"""Writes first inputs for each fuzz target to FOLDER/TARGET, from the captures and examples."""

import base64
import hashlib
import json
import struct
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CAPTURES = sorted((ROOT / "tests/data/captures").glob("*/*.jsonl"))
SEPARATOR = b"\n--\n"
HEADER = 25  # Bytes before the plugin's message in a data frame.
DEFINITIONS = (
    b'{"tables":{"1":{"name":["s","t"],"columns":[[1,"id",0,true,""]],"key":[1],'
    b'"indexes":{"i":[1]},"formerColumns":["a"]}},'
    b'"storage":{"1":{"parts":{"2":{"file":3,"name":"p"}},"nestedTypes":{"4":5}}},'
    b'"types":[{"kind":31,"declared":"e[]","element":{"kind":28,"declared":"e","labels":["a"]}}]}'
)
BINLOGS = ROOT / "tests/data/binlogs"
UUID = b"3e11fa47-71ca-11e1-9e33-c80aa9429562"
CATALOG = (
    b'{"appliedUntil":9,"charsets":{"s":"gbk"},"lastId":1,"tables":[{"name":["s","t"],"id":1,'
    b'"known":true,"admitted":true,"refusal":"","key":[1],"indexes":[["i",[1],true]],'
    b'"columns":[[1,"c","char",["3"],false,false,"gbk",true,"",false]],'
    b'"charset":"gbk","lastNumber":1,"foreignKeys":[["f",[1],["s","p"],["id"],1,2]]}]}'
)
DDL = [
    "ALTER TABLE t CHANGE v w national char(2) NOT NULL DEFAULT _utf8'a' FIRST, DROP PRIMARY KEY",
    "ALTER IGNORE TABLE t ADD (a serial, b int AS (id)), RENAME COLUMN v TO `w`, RENAME TO u",
    "ALTER TABLE t ADD CONSTRAINT f FOREIGN KEY (id) REFERENCES p (id) ON DELETE CASCADE",
    "ALTER TABLE t ADD p int REFERENCES t (id) ON UPDATE SET NULL; ALTER TABLE t CHANGE id i int",
    "ALTER TABLE t /*!50100 EXCHANGE PARTITION p WITH TABLE u */, CONVERT TO CHARSET binary",
    "ALTER TABLE t ALTER v SET DEFAULT -1.5, MODIFY IF EXISTS id blob(300) AFTER v",
    "CREATE UNIQUE INDEX i USING BTREE ON t (v(3), (id)); DROP INDEX i ON t; DELETE FROM t",
    "CREATE TABLE _t_gho LIKE t; RENAME TABLE t TO _t_del, _t_gho TO t; DROP DATABASE shop",
]
BINARY_JSON = [
    "00 0100 1000 0b000100 020c00 61 00000400",
    "03 02000000 1a000000 0770110100 0b12000000 000000000000f83f",
    "02 0200 0c00 040100 0c0a00 0161",
    "0f f6 04 0402 8c32",
    "0f 0c 08 0500000100bab219",
]

Seeds = Iterator[tuple[str, bytes]]


def server_messages(capture: Path) -> Iterator[tuple[str, bytes, bytes]]:
    """The connection, type and body of each."""
    for text in capture.read_text(encoding="utf-8").splitlines():
        line = json.loads(text)
        if line.get("from") == "server" and line.get("type"):
            yield line["conn"], line["type"].encode(), bytes.fromhex(line["hex"])


def stream_seeds(capture: Path) -> Seeds:
    """Each frame, each transaction after its table's description, and each last column's value."""
    relation = b""
    frames: list[bytes] = []
    for _, kind, frame in server_messages(capture):
        if kind != b"d":
            continue
        yield "frames", frame
        message = frame[HEADER:] if frame.startswith(b"w") else b""
        if message.startswith(b"B"):
            frames = [relation] if relation else []
        frames.append(frame)
        if message.startswith(b"R"):
            relation = frame
        elif message.startswith(b"I") and capture.stem.startswith("types"):
            # The row is a one-digit id and the value.
            yield "values", relation[-8:] + message[19:]
        elif message.startswith(b"C"):
            for options in (b"\x02", b"\x0d"):
                yield "stream", options + SEPARATOR.join(frames)


def mppdb_seeds(capture: Path) -> Seeds:
    """Each transaction."""
    frames: list[bytes] = []
    for _, kind, frame in server_messages(capture):
        if kind != b"d" or not frame.startswith(b"w"):
            continue
        if frame[HEADER] == 0:  # The recordings have the server's parallel form too.
            continue
        frames.append(frame)
        if frame[HEADER:].startswith(b"COMMIT"):
            yield "mppdb", (b"\x06" if "gbk" in capture.stem else b"\x42") + SEPARATOR.join(frames)
            frames = []


def wal2json_seeds() -> Seeds:
    edge = {"xid": 7, "timestamp": "2024-03-01 12:00:00.5+08", "lsn": "0/10", "nextlsn": "0/20"}
    table = {"schema": "public", "table": "users"}
    key = {"name": "id", "typeoid": 23, "value": 1}
    for type_id, value in ((25, "é\n"), (17, "00ff"), (16, True), (1700, -0.25), (701, None)):
        row = [key, {"name": "note", "typeoid": type_id, "value": value}]
        messages = [
            {"action": "B", **edge},
            {"action": "I", **table, "columns": row},
            {"action": "U", **table, "columns": [key], "identity": row},
            {"action": "D", **table, "identity": [key]},
            {"action": "T", **table},
            {"action": "C", **edge},
        ]
        texts = [json.dumps(m, separators=(",", ":"), ensure_ascii=False) for m in messages]
        frames = [b"w".ljust(HEADER, b"\0") + text.encode() for text in texts]
        yield "wal2json", b"\x12" + SEPARATOR.join(frames)


def login_seeds(capture: Path) -> Seeds:
    conversations: dict[str, bytes] = defaultdict(bytes)
    for connection, kind, body in server_messages(capture):
        conversations[connection] += kind + struct.pack(">I", len(body) + 4) + body
    for conversation in conversations.values():
        yield "login", b"\x40" + conversation[:400]


def binlog_seeds(path: Path) -> Seeds:
    """The whole file, and each beginning of it that ends with a commit."""
    seed, rest = bytes([path.stem == "mariadb"]), path.read_bytes()[4:]
    while rest:
        kind, size = struct.unpack_from("<4xB4xI", rest)
        body, rest = rest[19 : size - 4], rest[size:]
        seed += struct.pack(">BH", kind, len(body)) + body
        if kind == 16 or not rest:
            yield "binlog", seed


def mysql_seeds() -> Seeds:
    for path in BINLOGS.glob("*.binlog"):
        yield from binlog_seeds(path)
    yield "mysql-ddl", b"\0" + (BINLOGS / "workload.sql").read_bytes()
    for sql in DDL:
        table = "CREATE DATABASE shop; CREATE TABLE t (id int PRIMARY KEY, v text)"
        yield "mysql-ddl", f"\0{table}; {sql}".encode()
    for digits in BINARY_JSON:
        yield "mysql-json", bytes.fromhex(digits)
    for state in (
        CATALOG,
        b"b.2:4 server=1 created=2 gtids=0-1-2,1-1-3 seek=once prepared=b.1:300@900",
        UUID + b":1-5:7:tag:2",
        b"\1\1\0\0\0\0\0\1" + UUID[:16] + b"\4ab" + struct.pack("<3Q", 1, 3, 6),
    ):
        yield "mysql-state", state


def avro_seeds() -> Seeds:
    def record(name: str, **fields: object) -> dict[str, object]:
        listed = [{"name": field, "type": kind} for field, kind in fields.items()]
        return {"type": "record", "name": name, "namespace": "s", "fields": listed}

    row = record(
        "Value", i={"type": "int", "connect.default": 0}, s=["string", "null"], b="boolean"
    )
    items = {"type": "array", "items": ["null", "bytes"]}
    for schema, values in (
        (
            record("Envelope", before=["null", row], after=["null", "Value"]),
            [b"\0\2\6\0\2a\1", rb'{"before":null,"after":{"i":3,"s":"\n\u0001","b":true}}'],
        ),
        (
            record("Key", a=items, f="float", d="double", n="long"),
            [b"\3\6\0\2\0\0" + bytes(12) + b"\x80\1", b'{"a":["AQ=="],"f":"NaN","d":1.5,"n":-1}'],
        ),
    ):
        for value in values:
            yield "avro", json.dumps(schema).encode() + b"\0" + value


def canal_packet() -> bytes:
    """An INSERT of one row."""

    def field(number: int, body: bytes) -> bytes:
        return bytes([number << 3 | 2, len(body)]) + body

    header = field(8, b"s") + field(9, b"t")
    cell = field(3, b"id") + b"\x20\1" + field(8, b"7")
    entry = field(1, header) + field(3, b"\x10\1" + field(12, field(2, cell)))
    return b"\x18\7" + field(5, field(2, entry))


def record_seeds() -> Seeds:
    row, names = {"id": "7", "v": None}, {"schema": "s", "table": "t"}
    typed = {"id": {"scale": 2, "value": "Arw="}, "v": [1.5, True]}
    columns = [{"name": "id", "value": 7}]
    flat = {"database": "s", "table": "t", "es": 1000, "pkNames": ["id"]}
    listed = {"columnnames": ["id"], "columnvalues": [7], "pk": {"pknames": ["id"]}}
    listed |= {"oldkeys": {"keynames": ["id"], "keyvalues": [6]}}
    messages = [
        {**flat, "data": [row], "old": [{"id": "6"}], "type": "UPDATE"},
        {**flat, "data": None, "sql": "DROP TABLE t", "type": "ERASE"},
        {"payload": {"before": typed, "after": row, "source": {"ts_us": 1, **names}, "op": "u"}},
        {"action": "U", **names, "columns": columns, "identity": columns, "pk": columns},
        {
            "timestamp": "2024-03-01 12:00:00.5+08",
            "change": [{"kind": "update", **names, **listed}],
        },
        {"reason": "BadValue", **names, "operation": "INSERT", "key": {"id": "7"}, "after": row},
    ]
    for value in [canal_packet(), *(json.dumps(message).encode() for message in messages)]:
        for options in (b"7", b"id=7.0,v=null", b"1d12h", b"2025-03-01T09:00+08:00"):
            yield "records", SEPARATOR.join([value, b'{"id":7}', b"", options])


def all_seeds() -> Seeds:
    for capture in CAPTURES:
        yield from mppdb_seeds(capture) if "mppdb" in capture.stem else stream_seeds(capture)
        yield from login_seeds(capture)
    yield from wal2json_seeds()
    yield from mysql_seeds()
    yield from avro_seeds()
    yield from record_seeds()
    yield "frames", b"k" + struct.pack(">QQB", 1, 2, 1)  # PostgreSQL's keepalive.
    yield "messages", b"\x10d\0\0\0\x07one"
    for path in (ROOT / "tests/data/state").glob("*.json"):
        yield "checkpoint", path.read_bytes()
        if packed := json.loads(path.read_bytes()).get("definitions"):
            yield "definitions", base64.b64decode(packed)
    yield "definitions", DEFINITIONS
    yield (
        "krb5-conf",
        b'[libdefaults]*\nrdns = "no"\n[realms]\nR =\n{\nkdc = [::1]:88\n}\n[plugins]',
    )
    claims = base64.urlsafe_b64encode(b'{"sub":"cdc","aud":["a"],"exp":1e9}').rstrip(b"=")
    yield "token", b'{"access_token":"a.%s.b","expires_in":"60"}' % claims
    yield "token", b'{"error":"invalid_client","error_description":"s3cret is wrong"}'
    for folder in ("deploy/examples", "tests/data/manifests"):
        for path in (ROOT / folder).glob("*.yaml"):
            yield "manifest", path.read_bytes()


def main() -> None:
    for target, seed in all_seeds():
        folder = Path(sys.argv[1], target)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)


if __name__ == "__main__":
    main()

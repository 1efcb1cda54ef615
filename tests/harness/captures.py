"""The recorded openGauss conversations of tests/data/captures."""

import json
from dataclasses import dataclass

from harness.servers import ROOT
from harness.wire import XLOG_HEADER


@dataclass(frozen=True)
class Recorded:
    connection: str
    sender: str  # client or server.
    kind: bytes
    body: bytes


def _lines(name: str) -> list[dict[str, str]]:
    file = ROOT / f"tests/data/captures/opengauss-6.0.2/{name}.jsonl"
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def messages(name: str) -> list[Recorded]:
    return [
        Recorded(line["conn"], line["from"], line["type"].encode(), bytes.fromhex(line["hex"]))
        for line in _lines(name)
        if "hex" in line
    ]


def statements(name: str) -> list[str]:
    return [line["sql"] for line in _lines(name) if "sql" in line]


def frames(name: str, sender: str) -> list[bytes]:
    return [m.body for m in messages(name) if m.kind == b"d" and m.sender == sender]


def pgoutput(name: str) -> list[bytes]:
    return [frame[XLOG_HEADER:] for frame in frames(name, "server") if frame[:1] == b"w"]

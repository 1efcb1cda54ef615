"""The framing of PostgreSQL's protocol, which openGauss shares."""

import asyncio
import struct
from dataclasses import dataclass

SSL_REQUEST = 80877103
XLOG_HEADER = 25  # The bytes of a `w` frame that precede the plugin's message.


def message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + struct.pack(">I", len(body) + 4) + body


def startup_packet(version: int, parameters: dict[str, str]) -> bytes:
    pairs = "".join(f"{name}\0{value}\0" for name, value in parameters.items())
    return message(b"", struct.pack(">I", version) + pairs.encode() + b"\0")


def parse_startup(body: bytes) -> tuple[int, dict[str, str]]:
    words = body[4:].decode(errors="replace").split("\0")[:-2]
    return int.from_bytes(body[:4]), dict(zip(words[::2], words[1::2], strict=False))


def error_fields(body: bytes) -> dict[str, str]:
    return {f[:1]: f[1:] for f in body.decode(errors="replace").split("\0") if f}


@dataclass
class Peer:
    """One side of a connection."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def read_packet(self) -> bytes:
        """A start-up packet, which has no type byte."""
        return await self.reader.readexactly(int.from_bytes(await self.reader.readexactly(4)) - 4)

    async def read(self) -> tuple[bytes, bytes]:
        head = await self.reader.readexactly(5)
        return head[:1], await self.reader.readexactly(int.from_bytes(head[1:]) - 4)

    async def write(self, data: bytes) -> None:
        self.writer.write(data)
        await self.writer.drain()

    async def send(self, kind: bytes, body: bytes = b"") -> None:
        await self.write(message(kind, body))

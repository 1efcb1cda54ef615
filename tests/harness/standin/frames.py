"""Keepalives and status updates. openGauss sends C structs as they lie in memory."""

import struct
import time
from dataclasses import dataclass

_KEEPALIVE = struct.Struct("<cQIIq??6s")
_STATUS = struct.Struct("<cQQQQQIIq?3xI")
_POSTGRES_KEEPALIVE = struct.Struct(">cQq?")
_POSTGRES_STATUS = struct.Struct(">cQQQq?")
_NORMAL = 1  # Both the server's mode and its state.
_PADDING = b"\x55\x00\xf9\x55\x00\x00"  # The real server leaves garbage here.
_YEAR_2000 = 946_684_800


def now() -> int:
    return int((time.time() - _YEAR_2000) * 1e6)


def keepalive(position: int, sent_at: int, *, reply: bool, catching_up: bool = False) -> bytes:
    return _KEEPALIVE.pack(b"k", position, _NORMAL, _NORMAL, sent_at, reply, catching_up, _PADDING)


def parse_postgres_keepalive(frame: bytes) -> tuple[int, bool]:
    """The position, and whether a reply is wanted."""
    _, position, _, reply = _POSTGRES_KEEPALIVE.unpack(frame)
    return position, reply


@dataclass(frozen=True)
class Status:
    write: int
    flush: int
    reply: bool

    @staticmethod
    def parse(frame: bytes) -> "Status | None":
        """None if the frame is too short, as PostgreSQL's is. Extra bytes are ignored."""
        if len(frame) < _STATUS.size:
            return None
        _, _, write, flush, _, _, _, _, _, reply, _ = _STATUS.unpack_from(frame)
        return Status(write, flush, reply)

    def for_postgres(self) -> bytes:
        return _POSTGRES_STATUS.pack(b"r", self.write, self.flush, self.flush, now(), self.reply)

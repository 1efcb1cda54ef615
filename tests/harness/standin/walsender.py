"""One replication connection after its login."""

import asyncio
import re
import time
from dataclasses import replace

from harness import wire
from harness.database import parse_lsn
from harness.listener import until_one_ends
from harness.standin import frames
from harness.standin.pgoutput import Translator
from harness.standin.rules import RefusalError
from harness.wire import Peer

_START = re.compile(r'START_REPLICATION SLOT "?(\w+)"? LOGICAL \w+/\w+(.*)', re.DOTALL)
_CREATE = re.compile(r"CREATE_REPLICATION_SLOT \S+ LOGICAL \S+( USE_SNAPSHOT)?\s*;?")
_OPTION = re.compile(r"""[(,]\s*"?([\w-]+)"?(?:\s*'(?:[^']|'')*')?""")
_LOOKUP = "SELECT confirmed_flush_lsn FROM pg_replication_slots WHERE slot_name = '{}'"
_KNOWN_OPTIONS = {"proto_version", "publication_names", "binary", "usesnapshot"}


class Walsender:
    def __init__(self, client: Peer, server: Peer, timeout: float) -> None:
        self._client = client
        self._server = server
        self._timeout = timeout
        self._translator = Translator()
        self._options: list[str] = []
        self._streaming = False
        self._busy = False  # The client is waiting for a command's result, so it may be silent.
        self._heard_at = time.monotonic()
        self._asked_for_reply = False
        self._position = 0  # What a keepalive reports.
        self._confirmed = 0
        self._looking_up_slot = False

    async def run(self) -> None:
        await until_one_ends(self._upward(), self._downward(), self._watch_for_silence())

    async def _upward(self) -> None:
        while True:
            kind, body = await self._client.read()
            self._heard_at = time.monotonic()
            self._asked_for_reply = False
            if kind == b"Q":
                await self._command(body[:-1].decode())
            elif kind == b"d":
                await self._status(body)
            elif kind in (b"c", b"X"):
                return  # openGauss does not answer CopyDone.
            else:
                raise RefusalError("08P01", f'invalid standby handshake message type "{kind[0]}"')

    async def _command(self, text: str) -> None:
        if text.startswith("CREATE_REPLICATION_SLOT") and not _CREATE.fullmatch(text):
            raise RefusalError("42601", "syntax error")
        self._busy = True
        if start := _START.match(text):
            self._options = _OPTION.findall(start[2])
            # The first keepalive carries the slot's position, which PostgreSQL does not tell.
            self._looking_up_slot = True
            await self._server.send(b"Q", _LOOKUP.format(start[1]).encode() + b"\0")
        await self._server.send(b"Q", text.encode() + b"\0")

    async def _status(self, frame: bytes) -> None:
        if frame[:1] != b"r":
            raise RefusalError("08P01", f'unexpected message type "{frame[0]}"')
        status = frames.Status.parse(frame)
        if status is None:
            raise RefusalError("08P01", "insufficient data left in message")
        if status.flush:  # PostgreSQL would let a low value move the slot backwards.
            self._confirmed = max(self._confirmed, status.flush)
            status = replace(status, flush=self._confirmed)
        await self._server.send(b"d", status.for_postgres())

    async def _downward(self) -> None:
        while True:
            kind, body = await self._server.read()
            if kind == b"E":  # Any error ends the connection.
                fields = wire.error_fields(body)
                raise RefusalError(fields["C"], fields["M"])
            if self._looking_up_slot:
                if kind == b"D":
                    self._position = self._confirmed = parse_lsn(body[6:].decode() or "0/0")
                self._looking_up_slot = kind != b"Z"
            elif kind == b"d" and self._streaming:
                await self._frame(body)
            else:
                await self._client.send(kind, body)
                if kind in (b"Z", b"W"):
                    self._busy = False
                    self._heard_at = time.monotonic()
                if kind == b"W":
                    await self._begin_stream()

    async def _begin_stream(self) -> None:
        for option in self._options:
            if option not in _KNOWN_OPTIONS:
                raise RefusalError("42809", f"unrecognized pgoutput option: {option}")
        self._streaming = True
        first = frames.keepalive(self._position, frames.now(), reply=False, catching_up=True)
        await self._client.send(b"d", first)

    async def _frame(self, frame: bytes) -> None:
        if frame[:1] == b"k":
            position, reply = frames.parse_postgres_keepalive(frame)
            self._position = max(self._position, position)
            await self._client.send(
                b"d", frames.keepalive(self._position, frames.now(), reply=reply)
            )
            return
        header, message = frame[: wire.XLOG_HEADER], frame[wire.XLOG_HEADER :]
        translated = self._translator.translate(message)
        await self._client.write(b"".join(wire.message(b"d", header + m) for m in translated))

    async def _watch_for_silence(self) -> None:
        """Returns, which closes the connection without a word, once the client has been silent."""
        while True:
            await asyncio.sleep(min(self._timeout / 20, 0.25))
            silence = 0 if self._busy else time.monotonic() - self._heard_at
            if silence > self._timeout:
                return
            if self._streaming and silence > self._timeout / 2 and not self._asked_for_reply:
                self._asked_for_reply = True
                # Not awaited: the clock must run on while the client is not reading.
                ping = frames.keepalive(self._position, frames.now(), reply=True)
                self._client.writer.write(wire.message(b"d", ping))

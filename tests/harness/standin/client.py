"""A bare client, with which the stand-in's own tests say what libpq would not."""

import socket
from typing import Self

from harness import wire
from harness.standin import login
from harness.wait import PATIENCE


class Client:
    def __init__(self, host: str, port: int) -> None:
        self._socket = socket.create_connection((host, port), PATIENCE)
        self._file = self._socket.makefile("rb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._socket.close()

    def send(self, kind: bytes, body: bytes = b"") -> None:
        self._socket.sendall(wire.message(kind, body))

    def read(self) -> tuple[bytes, bytes]:
        """The kind is empty once the server has hung up."""
        head = self._file.read(5)
        return head[:1], self._file.read(int.from_bytes(head[1:]) - 4) if head else b""

    def read_until(self, wanted: bytes) -> list[tuple[bytes, bytes]]:
        seen = [self.read()]
        while seen[-1][0] != wanted:
            assert seen[-1][0], f"the connection was closed after {seen}"
            seen.append(self.read())
        return seen

    def read_error(self) -> dict[str, str]:
        return wire.error_fields(self.read_until(b"E")[-1][1])

    def start_up(self, **parameters: str) -> None:
        self._socket.sendall(wire.startup_packet(login.PROTOCOL_3_0, parameters))

    def answer_md5(self, user: str, password: str) -> None:
        token = self.read()[1][4:]
        self.send(b"p", login.md5_challenge(user, password, token).answer)

    def command(self, text: str) -> None:
        self.send(b"Q", text.encode() + b"\0")

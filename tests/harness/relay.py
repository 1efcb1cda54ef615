"""A faulty network between the worker and any source, so that no server need be disturbed."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from harness.listener import Listener, until_one_ends
from harness.source import Endpoint
from harness.wire import Peer


class Relay(Listener):
    """Aim the worker at `endpoint`. It has TLS off, because the relay reads the messages."""

    def __init__(self, source: Endpoint) -> None:
        super().__init__("127.0.0.1")
        self.refusing = False  # New connections are closed at once.
        self.silent = False  # Connections stay open, and what the server sends is lost.
        self.drop_status = False  # The server does not get the worker's stream frames.
        self.rewrite: Callable[[bytes], bytes] = lambda frame: frame  # The server's stream frames.
        self.on_status: Callable[[bytes], None] = lambda _: None  # The worker's stream frames.

        def port_for(port: int) -> int:
            return self.listen(partial(self._serve, source.host, port))

        self.endpoint = replace(
            source,
            host=self.host,
            port=port_for(source.port),
            replication_port=source.replication_port and port_for(source.replication_port),
            tls_mode="disable",
            ca=None,
        )

    async def _serve(self, host: str, port: int, client: Peer) -> None:
        if self.refusing:
            return
        server = Peer(*await asyncio.open_connection(host, port))
        try:
            await server.send(b"", await client.read_packet())
            await until_one_ends(self._upward(client, server), self._downward(server, client))
        finally:
            server.writer.close()

    async def _upward(self, client: Peer, server: Peer) -> None:
        while True:
            kind, body = await client.read()
            if kind == b"d":
                self.on_status(body)
                if self.drop_status:
                    continue
            await server.send(kind, body)

    async def _downward(self, server: Peer, client: Peer) -> None:
        while True:
            kind, body = await server.read()
            if not self.silent:
                await client.send(kind, self.rewrite(body) if kind == b"d" else body)

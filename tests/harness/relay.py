"""A faulty network between the worker and any source, so that no server need be disturbed."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from harness.proxy import Link, Proxy
from harness.source import Endpoint
from harness.wire import Peer, message


class Relay(Proxy):
    """Aim the worker at `endpoint`. It has TLS off, because the relay reads the messages.

    Frames have the labels `stream` and `status` while streaming, and else `query` and `result`.
    """

    def __init__(self, source: Endpoint) -> None:
        super().__init__()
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
        await self._join(client, server, self._upward, self._downward)

    async def _upward(self, link: Link) -> None:
        await link.server.send(b"", await link.client.read_packet())
        while True:
            kind, body = await link.client.read()
            if kind == b"d":
                self.on_status(body)
                if self.drop_status:
                    continue
            label = "status" if kind == b"d" else "query"
            await self._forward(link, link.server, message(kind, body), label)

    async def _downward(self, link: Link) -> None:
        while True:
            kind, body = await link.server.read()
            if self.silent:
                continue
            if kind == b"d":
                await self._forward(link, link.client, message(kind, self.rewrite(body)), "stream")
            else:
                await self._forward(link, link.client, message(kind, body), "result")

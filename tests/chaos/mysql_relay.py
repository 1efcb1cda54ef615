"""A faulty network between the worker and a MySQL, without TLS."""

import asyncio

from harness.proxy import Link, Proxy
from harness.wire import Peer

HEADER = 4  # A packet's size, and its number within the exchange.
# The commands that ask for the binlog, by position and by GTIDs, and where each has the server id.
SERVER_ID_AT = {18: HEADER + 7, 30: HEADER + 3}


async def _read_packet(peer: Peer) -> bytes:
    header = await peer.reader.readexactly(HEADER)
    return header + await peer.reader.readexactly(int.from_bytes(header[:3], "little"))


def _starts_the_stream(packet: bytes) -> bool:
    """A dump without a server id only looks at a file."""
    at = packet[3] == 0 and SERVER_ID_AT.get(packet[HEADER])
    return bool(at and any(packet[at : at + 4]))


class MysqlRelay(Proxy):
    """Aim the worker at `port`. Frames have the labels `query`, `result` and `stream`."""

    def __init__(self, server_port: int) -> None:
        super().__init__()
        self._server_port = server_port
        self.port = self.listen(self._serve)

    async def _serve(self, client: Peer) -> None:
        server = Peer(*await asyncio.open_connection(self.host, self._server_port))
        label = "result"

        async def upward(link: Link) -> None:
            nonlocal label
            while True:
                packet = await _read_packet(client)
                if _starts_the_stream(packet):
                    label = "stream"
                await self._forward(link, server, packet, "query")

        async def downward(link: Link) -> None:
            while True:
                packet = await _read_packet(server)
                await self._forward(link, client, packet, label)

        await self._join(client, server, upward, downward)

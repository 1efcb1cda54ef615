"""A faulty network between the worker and a broker that has a plain listener."""

import asyncio
import socket
from functools import partial

from harness.proxy import Link, Proxy
from harness.wait import PATIENCE
from harness.wire import Peer

REQUESTS = {
    0: "Produce",
    1: "Fetch",
    3: "Metadata",
    10: "FindCoordinator",
    22: "InitProducerId",
    24: "AddPartitionsToTxn",
    26: "EndTxn",
}


async def _read_frame(peer: Peer) -> bytes:
    size = await peer.reader.readexactly(4)
    return size + await peer.reader.readexactly(int.from_bytes(size))


class KafkaRelay(Proxy):
    """Aim the worker at `address`. Frames have labels like `Produce` and `Produce answer`."""

    def __init__(self, broker: str) -> None:
        super().__init__()
        host, _, port = broker.rpartition(":")
        self._broker = host, int(port)
        self._port = self.listen(self._serve)
        self.address = f"{self.host}:{self._port}"

    def deliver_late(self, request: bytes) -> None:
        """Gives the broker a request that was caught earlier, and waits for its answer."""
        with socket.create_connection(self._broker, PATIENCE) as connection:
            connection.sendall(request)
            assert connection.recv(4), "the broker did not take the request"

    async def _serve(self, client: Peer) -> None:
        server = Peer(*await asyncio.open_connection(*self._broker))
        asked: dict[bytes, str] = {}  # By correlation id.
        await self._join(
            client, server, partial(self._requests, asked), partial(self._answers, asked)
        )

    async def _requests(self, asked: dict[bytes, str], link: Link) -> None:
        while True:
            frame = await _read_frame(link.client)
            name = asked[frame[8:12]] = REQUESTS.get(int.from_bytes(frame[4:6]), "other")
            await self._forward(link, link.server, frame, name)

    async def _answers(self, asked: dict[bytes, str], link: Link) -> None:
        host, port = self._broker
        while True:
            frame = await _read_frame(link.server)
            name = asked.pop(frame[4:8])
            if name in ("Metadata", "FindCoordinator"):
                # They name the broker, which would lead the client around the relay.
                frame = frame.replace(
                    host.encode() + port.to_bytes(4), self.host.encode() + self._port.to_bytes(4)
                )
            await self._forward(link, link.client, frame, f"{name} answer")

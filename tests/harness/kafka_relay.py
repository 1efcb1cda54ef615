"""A faulty network between the worker and brokers that have a plain listener."""

import asyncio
import socket
from functools import partial

from harness.proxy import Link, Proxy
from harness.wait import PATIENCE
from harness.wire import Peer

Address = tuple[str, int]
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


class Request(bytes):
    broker: Address


class KafkaRelay(Proxy):
    """Aim the worker at `address`. Frames have labels like `Produce` and `Produce answer`.

    Commas divide the addresses of several brokers.
    """

    def __init__(self, brokers: str) -> None:
        super().__init__()
        addresses = [
            (host, int(port)) for host, _, port in (b.rpartition(":") for b in brokers.split(","))
        ]
        self._ports = {broker: self.listen(partial(self._serve, broker)) for broker in addresses}
        self.address = ",".join(f"{self.host}:{port}" for port in self._ports.values())

    def deliver_late(self, request: bytes) -> None:
        """Gives its broker a request that was caught earlier, and waits for the answer."""
        assert isinstance(request, Request)
        with socket.create_connection(request.broker, PATIENCE) as connection:
            connection.sendall(request)
            assert connection.recv(4), "the broker did not take the request"

    async def _serve(self, broker: Address, client: Peer) -> None:
        server = Peer(*await asyncio.open_connection(*broker))
        asked: dict[bytes, str] = {}  # By correlation id.
        await self._join(
            client, server, partial(self._requests, broker, asked), partial(self._answers, asked)
        )

    async def _requests(self, broker: Address, asked: dict[bytes, str], link: Link) -> None:
        while True:
            frame = Request(await _read_frame(link.client))
            frame.broker = broker
            name = asked[frame[8:12]] = REQUESTS.get(int.from_bytes(frame[4:6]), "other")
            await self._forward(link, link.server, frame, name)

    async def _answers(self, asked: dict[bytes, str], link: Link) -> None:
        while True:
            frame = await _read_frame(link.server)
            name = asked.pop(frame[4:8])
            if name in ("Metadata", "FindCoordinator"):
                # They name the brokers, which would lead the client around the relay.
                for (host, port), ours in self._ports.items():
                    frame = frame.replace(
                        host.encode() + port.to_bytes(4), self.host.encode() + ours.to_bytes(4)
                    )
            await self._forward(link, link.client, frame, f"{name} answer")

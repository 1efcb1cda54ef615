"""The faults that a network can have, for proxies that pass whole frames of any protocol."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from harness.listener import Listener, until_one_ends
from harness.wire import Peer

Verdict = Literal["pass", "tear", "cut"]


@dataclass(eq=False)
class Link:
    """One proxied connection."""

    client: Peer
    server: Peer
    dead: bool = False


Pump = Callable[[Link], Coroutine[Any, Any, None]]


class Trap:
    """Holds one frame, and with it all that follows in its direction."""

    def __init__(self, label: str | None, skip: int, containing: bytes) -> None:
        self.label = label
        self.containing = containing
        self.skip = skip
        self.frame = b""  # Empty until one is caught.
        self.verdict: Future[Verdict] = Future()


class Proxy(Listener):
    def __init__(self) -> None:
        super().__init__("127.0.0.1")
        self.lost: set[str] = set()  # Frames with these labels vanish.
        self._links: set[Link] = set()
        self._traps: list[Trap] = []
        self._flowing = asyncio.Event()
        self._flowing.set()

    @contextmanager
    def trap(
        self, label: str | None, skip: int = 0, then: Verdict = "pass", containing: bytes = b""
    ) -> Iterator[Trap]:
        """Catches a frame with this label, or with any, after `skip` of them.

        On leaving, the frame is passed on, or the connection is closed within it or before it.
        """
        trap = Trap(label, skip, containing)
        self._traps = [*self._traps, trap]
        try:
            yield trap
        finally:
            self._traps = [other for other in self._traps if other is not trap]
            trap.verdict.set_result(then)

    @contextmanager
    def stalled(self) -> Iterator[None]:
        """Nothing passes, and nothing is lost."""
        self._loop.call_soon_threadsafe(self._flowing.clear)
        try:
            yield
        finally:
            self._loop.call_soon_threadsafe(self._flowing.set)

    def black_hole(self, *, tell_server: bool = False) -> None:
        """The open connections stay open and never pass another byte. New ones work."""

        async def swallow() -> None:
            for link in self._links:
                link.dead = True
                if tell_server:
                    link.server.writer.close()

        self._call(swallow())

    def cut_the_dead(self) -> None:
        """Lets the clients in a black hole find out."""

        async def close() -> None:
            for link in self._links:
                if link.dead:
                    link.client.writer.close()

        self._call(close())

    async def _join(self, client: Peer, server: Peer, upward: Pump, downward: Pump) -> None:
        link = Link(client, server)

        async def from_server() -> None:
            with suppress(OSError, asyncio.IncompleteReadError):
                await downward(link)
            if link.dead:  # Its client must not learn that the server has hung up.
                await asyncio.Future()

        self._links.add(link)
        try:
            await until_one_ends(upward(link), from_server())
        finally:
            self._links.remove(link)
            server.writer.close()

    async def _forward(self, link: Link, to: Peer, frame: bytes, label: str) -> None:
        await self._flowing.wait()
        if link.dead or label in self.lost:
            return
        verdict = await self._judge(frame, label)
        if verdict == "tear":
            await to.write(frame[: len(frame) // 2])
        if verdict != "pass":
            raise ConnectionAbortedError
        await to.write(frame)

    async def _judge(self, frame: bytes, label: str) -> Verdict:
        for trap in self._traps:
            if trap.label in (label, None) and trap.containing in frame and not trap.frame:
                trap.skip -= 1
                if trap.skip < 0:
                    trap.frame = frame
                    return await asyncio.shield(asyncio.wrap_future(trap.verdict))
        return "pass"

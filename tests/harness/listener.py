"""Serving TCP from a thread of its own, so that tests can stay synchronous."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from harness.wire import Peer

T = TypeVar("T")


async def until_one_ends(*jobs: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class Listener:
    def __init__(self, host: str) -> None:
        self.host = host
        self._servers: list[asyncio.Server] = []
        self._connections: set[asyncio.Task[None]] = set()
        self._bugs: list[Exception] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def _call(self, job: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(job, self._loop).result()

    def listen(self, serve: Callable[[Peer], Awaitable[None]]) -> int:
        """Runs `serve` for each connection to the port that is returned."""

        async def connection(client: Peer) -> None:
            try:
                with suppress(OSError, asyncio.IncompleteReadError):  # One side has hung up.
                    await serve(client)
            except Exception as bug:
                self._bugs.append(bug)
            finally:
                client.writer.close()

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            task = asyncio.create_task(connection(Peer(reader, writer)))
            self._connections.add(task)
            task.add_done_callback(self._connections.discard)

        self._servers.append(self._call(asyncio.start_server(accept, self.host, 0)))
        return int(self._servers[-1].sockets[0].getsockname()[1])

    def cut(self) -> None:
        """Closes every open connection."""
        self._call(self._cut())

    async def _cut(self) -> None:
        for task in self._connections:
            task.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def close(self) -> None:
        """Raises what a connection has raised, which would otherwise pass for a network fault."""
        for server in self._servers:
            self._loop.call_soon_threadsafe(server.close)
        self.cut()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._bugs:
            raise self._bugs[0]

"""An application that keeps writing while a test disturbs the pipeline."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from harness.database import Database
from harness.wait import wait_for


class Load:
    """Inserts the ids 1, 2, 3... into a table. A failed write fails the test on leaving."""

    def __init__(self, database: Database, table: str = "t", rows_a_commit: int = 10) -> None:
        self.written = 0  # Every id up to this one is committed.
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(1)
        self._writer = self._pool.submit(self._write, database, table, rows_a_commit)

    def _write(self, database: Database, table: str, rows: int) -> None:
        with database.another_session() as session:
            # The pause leaves processor time for the servers and the other tests.
            while not self._done.wait(0.01):
                series = f"generate_series({self.written + 1}, {self.written + rows})"
                session.execute(f"INSERT INTO {table} (id) SELECT g FROM {series} g")
                self.written += rows

    def wait_for_more(self, rows: int = 200) -> None:
        goal = self.written + rows
        wait_for(f"{rows} more rows", lambda: self.written >= goal or self._writer.done())

    @property
    def ids(self) -> list[int]:
        return list(range(1, self.written + 1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._pool.shutdown()
        self._writer.result()

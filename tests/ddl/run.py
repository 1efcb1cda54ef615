"""One seeded run: rounds of DDL, writes and faults, each followed by a comparison."""

import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from random import Random

import psycopg

from ddl.kinds import KINDS, TYPES, Draw
from ddl.writes import write_some, writing
from harness.pipeline import Pipeline
from harness.wait import PATIENCE

ROUND = 20  # Of DDL.


class Run:
    def __init__(self, seed: int, pipeline: Pipeline, *, keeps_topics: bool) -> None:
        self.random = Random(seed)
        self.pipeline = pipeline
        self.db = pipeline.database
        self.done: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self.keeps_topics = keeps_topics
        # wal2json 2.5 refuses a number that can be NULL.
        plugin = pipeline.spec["source"].get("plugin")
        self.types = [name for name in TYPES if name != "numeric" or plugin != "wal2json"]
        self.db.execute("CREATE SCHEMA side", "CREATE TYPE mood AS ENUM ('calm', 'glad')")
        for name in ("create_table", "create_table", "create_partitioned_table"):
            self._apply(name)
        self.done.clear()
        pipeline.start()

    def play_round(self, count: int) -> None:
        goal = self.done.total() + count
        with writing(self.db, self.random.random()):
            while self.done.total() < goal:
                # The kinds that have been rare go first, so that a short run has them all.
                names = sorted(KINDS, key=lambda name: self.done[name] + 3 * self.random.random())
                next(name for name in names if self._apply(name))
                write_some(self.random, self.db, self.random.randrange(12))
                # So that DDL also comes between polls, and in the middle of repairs.
                time.sleep(self.random.choice([0, 0, 0, 0.05, 0.2, 0.8]))
                if self.random.random() < 0.2:
                    self._strike()

    def settle(self, find_differences: Callable[[], list[str]]) -> list[str]:
        """Either a worker that goes on running gets there, or one that runs until it is done."""
        if self._is_up():
            deadline = time.monotonic() + PATIENCE
            while (found := self._when_quiet(find_differences)) and time.monotonic() < deadline:
                pass
            return found
        self.db.wait_until_slots_are_free()
        self.pipeline.run_once()
        return find_differences()

    def _when_quiet(self, find_differences: Callable[[], list[str]]) -> list[str]:
        self.db.execute("SELECT txid_current()")
        self.pipeline.catch_up()
        return find_differences()

    def _apply(self, name: str) -> bool:
        """False if the kind cannot be drawn now, or the server has refused all of its DDL."""
        try:
            statements = KINDS[name](Draw.now(self.random, self.db, self.types))
        except IndexError:
            return False
        altered = False
        for statement in statements:
            with suppress(psycopg.errors.DatabaseError):
                self.db.execute(statement)
                self._note(statement)
                altered = (
                    altered or ";" in statement or not statement.startswith(("INS", "UPD", "DEL"))
                )
        self.done[name] += altered
        return altered

    def _is_up(self) -> bool:
        worker = self.pipeline.runs[-1]
        if worker.running:
            return True
        # A stop cannot drain into a topic that has just been deleted.
        assert worker.wait() in (0, -signal.SIGKILL) or "DrainFailed" in worker.log, worker.log[
            -900:
        ]
        return False

    def _strike(self) -> None:
        fault = self.random.choices(["kill", "stop", "lose slot", "delete topic"], [6, 4, 1, 1])[0]
        if not self._is_up():
            self._note("start")
            self.pipeline.start()
            return
        topics = sorted(self.pipeline.topics())
        if fault == "delete topic" and (self.keeps_topics or not topics):
            return
        self._note(fault)
        self.faults[fault] += 1
        if fault == "delete topic":
            self.pipeline.kafka.remove_topic(self.random.choice(topics))
        elif fault == "stop":
            self.pipeline.runs[-1].send(signal.SIGTERM)
            self.pipeline.runs[-1].wait()
        else:
            self.pipeline.runs[-1].kill()
        if fault == "lose slot":
            self.db.drop_slots()

    def _note(self, text: str) -> None:
        """pytest shows it if the run fails."""
        print(f"{datetime.now(UTC):%T.%f}"[:12], text)

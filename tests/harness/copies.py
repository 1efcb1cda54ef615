"""Tables that have rows before the stream, writers that disturb them, and a consumer's view."""

import json
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random
from typing import Any, Self

import psycopg

from harness.database import Database
from harness.kafka import Record, Row
from harness.pipeline import KafkaPipeline, Pipeline
from harness.wait import PATIENCE, wait_for

Rows = Counter[tuple[str | None, ...]]


def fill(database: Database, rows: int, table: str = "t") -> None:
    database.execute(f"INSERT INTO {table} SELECT g, 'v' || g FROM generate_series(1, {rows}) g")


def is_copied(record: Record) -> bool:
    return record.headers.get("vastcdc-snapshot") == "true"


def streamed(pipeline: KafkaPipeline, table: str = "t") -> list[Record]:
    """Without copies and repairs."""
    return [record for record in pipeline.records(table) if not is_copied(record)]


def table_rows(database: Database, table: str = "t", columns: Sequence[str] = ("id", "v")) -> Rows:
    texts = ", ".join(f"{column}::text" for column in columns)
    return Counter(database.rows(f"SELECT {texts} FROM {table}"))


def replay(records: Iterable[Record]) -> Rows:
    """As Canal's adapter applies them: an update of a row that it lacks does nothing."""
    keyed: dict[object, Row] = {}
    keyless: Rows = Counter()
    for message in {record.position: record.value for record in records}.values():
        kind = message["type"]
        if kind == "TRUNCATE":
            keyed.clear()
            keyless.clear()
            continue
        (row,) = message["data"]
        before = row | message["old"][0] if kind == "UPDATE" else row
        if names := message["pkNames"]:
            former = keyed.pop(tuple(before[name] for name in names), None)
            if kind == "INSERT" or (kind == "UPDATE" and former is not None):
                keyed[tuple(row[name] for name in names)] = (former or {}) | row
        else:
            keyless[tuple(before.values())] -= kind != "INSERT"
            keyless[tuple(row.values())] += kind != "DELETE"
    assert not -keyless, "a row without a key went more often than it came"
    return +keyless + Counter(tuple(row.values()) for row in keyed.values())


def assert_replay_is_the_table(
    pipeline: Pipeline, table: str = "t", columns: Sequence[str] = ("id", "v")
) -> None:
    replayed, there = replay(pipeline.records(table)), table_rows(pipeline.database, table, columns)
    lacking, surplus = list(there - replayed), list(replayed - there)
    assert (lacking[:5], surplus[:5]) == ([], [])


def wait_until_mid_copy(pipeline: KafkaPipeline, rows: int = 1) -> None:
    """Until the checkpoint has a copy that is unfinished, and has come at least this far."""
    pipeline.runs[-1].wait_for(
        f"a copy to pass {rows} rows",
        lambda: pipeline.position() and any(c.get("rows", 0) >= rows for c in pipeline.snapshots()),
    )


def verify(pipeline: KafkaPipeline, *flags: str) -> tuple[int, str]:
    """The exit status and the output."""
    command = pipeline.spawn(*flags, command="verify")
    wait_for("verify to exit", lambda: not command.running, 4 * PATIENCE)
    return command.wait(), command.output


def verdicts(pipeline: KafkaPipeline) -> dict[str, Any]:
    """What `verify` says of each table."""
    status, output = verify(pipeline, "--json")
    assert output, pipeline.workers[-1].log
    report = json.loads(output)
    assert status == (0 if report["agrees"] else 1)
    return {table["table"]: table for table in report["tables"]}


def differences(pipeline: KafkaPipeline, table: str = "t") -> tuple[int, ...]:
    """How many rows `verify` finds missing, extra and differing."""
    verdict = verdicts(pipeline)[table]
    assert verdict["notCompared"] is None
    return tuple(verdict[kind]["count"] for kind in ("missing", "extra", "differing"))


class Churn:
    """Writers that insert, update, delete and renumber rows (id, v) whose ids are up to `span`."""

    def __init__(
        self,
        database: Database,
        span: int,
        tables: Sequence[str] = ("t",),
        seed: int = 0,
        writers: int = 9,
    ) -> None:
        self.commits = 0
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(writers)
        self._writers = [
            self._pool.submit(self._write, database, span, tables, Random(f"{seed}.{number}"))
            for number in range(writers)
        ]

    def _write(self, database: Database, span: int, tables: Sequence[str], random: Random) -> None:
        with database.another_session() as session:
            # The pause leaves processor time for the servers and the other tests.
            while not self._done.wait(random.uniform(0, 0.03)):
                table = random.choice(tables)
                # Half of the writes meet on a few rows.
                one, other = (random.randint(1, random.choice([20, span])) for _ in range(2))
                stamp = f"'{random.getrandbits(48)}'"
                statement = random.choice(
                    [
                        f"INSERT INTO {table} VALUES ({one}, {stamp})",
                        f"UPDATE {table} SET v = {stamp} WHERE id = {one}",
                        f"UPDATE {table} SET id = {other} WHERE id = {one}",
                        f"DELETE FROM {table} WHERE id = {one}",
                    ]
                )
                with suppress(
                    psycopg.errors.UniqueViolation,
                    psycopg.errors.DeadlockDetected,
                    psycopg.errors.SerializationFailure,
                ):
                    session.execute(statement)
                    self.commits += 1

    def wait_for_more(self, commits: int = 100) -> None:
        goal = self.commits + commits
        wait_for(
            f"{commits} more commits",
            lambda: self.commits >= goal or any(writer.done() for writer in self._writers),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._pool.shutdown()
        for writer in self._writers:
            writer.result()

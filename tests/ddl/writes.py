"""Random changes to rows. Names and values come from small sets, so that they meet again."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from random import Random

import psycopg

from ddl.catalog import Table, read_labels, read_tables
from harness.database import Database

PARTITION_WIDTH = 10


def literal(random: Random, type_: str, labels: list[str]) -> str:
    if type_ == "enum":
        return f"'{random.choice(labels)}'"
    if type_ == "bool":
        return random.choice(["true", "false"])
    if type_ == "numeric":
        return random.choice(["1.25", "2.5", "-3"])
    if type_ in ("text", "varchar"):
        return random.choice(["'a'", "'b'", "'7'", "'12'", "'新'", "'it''s'"])
    return str(random.randint(1, 5))


def insert(
    random: Random, table: Table, labels: list[str], into: str = "", ids: range = range(40)
) -> str:
    """The first column takes a number from `ids`."""
    values = [f"'{random.choice(ids)}'"] + [
        "NULL" if random.random() < 0.2 else literal(random, column.type, labels)
        for column in table.columns[1:]
    ]
    return f"INSERT INTO {into or table.name} VALUES ({', '.join(values)})"


def write(random: Random, table: Table, labels: list[str]) -> str:
    first, other = table.columns[0].name, random.choice(table.columns)
    some = f"length({first}::text) < 9 AND {first}::text::int % 7 = {random.randrange(7)}"
    value = "NULL" if random.random() < 0.2 else literal(random, other.type, labels)
    if other.name == first:
        value = f"'{random.randrange(40)}'"
    return random.choices(
        [
            insert(random, table, labels),
            f"UPDATE {table.name} SET {other.name} = {value} WHERE {some}",
            f"DELETE FROM {table.name} WHERE {some}",
        ],
        [12, 5, 1],
    )[0]


def write_some(random: Random, db: Database, count: int) -> None:
    """Some fail, as when a key is taken or the table has just been altered."""
    with suppress(psycopg.errors.DatabaseError):
        tables, labels = list(read_tables(db).values()), read_labels(db)
        for _ in range(count if tables else 0):
            with suppress(psycopg.errors.DatabaseError):
                db.execute(write(random, random.choice(tables), labels))


@contextmanager
def writing(db: Database, seed: float) -> Iterator[None]:
    """Another session writes meanwhile."""
    done = threading.Event()

    def run() -> None:
        random = Random(seed)
        with db.another_session() as session:
            while not done.wait(random.uniform(0, 0.1)):
                write_some(random, session, 3)

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(run)
        try:
            yield
        finally:
            done.set()
        writer.result()

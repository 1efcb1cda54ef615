"""A small bank whose transactions keep a journal of their own changes."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from random import Random
from typing import Self

import psycopg
import pymysql

from chaos.transaction import Session, Transaction, new_transaction
from harness.mysql import MysqlDatabase
from harness.wait import wait_for

# Each also has the columns `id` and `stamp`.
TABLES = {
    "tellers": "",
    "checking": ", balance bigint",
    "savings": ", balance bigint",
    "cards": "",
    "statements": ", body text",
    "counter": ", n bigint",
    "ledger": "",
}
TELLERS = 2
ACCOUNTS = 40
CARDS = 10  # Of each teller.
# Replacing them all is more than the worker keeps in memory.
STATEMENTS, STATEMENT_BYTES = 600, 4000
CONNECTION_LOST = psycopg.OperationalError, pymysql.OperationalError, pymysql.InterfaceError

Errand = Callable[[Session, Random], None]


def create_tables(database: Session) -> None:
    for name, columns in TABLES.items():
        database.create_table(name, f"id bigint PRIMARY KEY, stamp text{columns}")
    text = "longtext" if isinstance(database, MysqlDatabase) else "text"
    journal = f"CREATE TABLE truth.journal (n bigint, changes {text})"
    database.execute("CREATE SCHEMA truth", journal)


def _open_the_bank(transaction: Transaction) -> None:
    transaction.session.execute("BEGIN")
    transaction.fill("tellers", 0, TELLERS)  # The last is for long transactions.
    transaction.fill("checking", 1, ACCOUNTS, ", 0")
    transaction.fill("savings", 1, ACCOUNTS, ", 0")
    transaction.fill("cards", 0, CARDS * TELLERS - 1)
    transaction.fill("counter", 1, 1, ", 0")
    _print_statements(transaction)
    transaction.commit(0)


def _print_statements(transaction: Transaction) -> None:
    transaction.empty("statements")
    body = f"repeat(CAST(1000 + g AS char(4)), {STATEMENT_BYTES // 4})"
    transaction.fill("statements", 1, STATEMENTS, f", {body}")


def _transfer(transaction: Transaction, random: Random) -> None:
    amount = random.randint(-500, 500)
    transaction.update("checking", random.randint(1, ACCOUNTS), f", balance = balance - ({amount})")
    transaction.update("savings", random.randint(1, ACCOUNTS), f", balance = balance + ({amount})")


def _renumber_a_card(transaction: Transaction, teller: int) -> None:
    oldest = transaction.session.value(f"SELECT min(id) FROM cards WHERE id % {TELLERS} = {teller}")
    old_stamp = transaction.session.value(f"SELECT stamp FROM cards WHERE id = {oldest}")
    transaction.update("cards", oldest, f", id = id + {CARDS * TELLERS}")
    *_, new_stamp = transaction.changes.pop()
    transaction.changes += [("cards", "DELETE", old_stamp), ("cards", "INSERT", new_stamp)]


class Workload:
    """Runs from entering to leaving, and outlasts restarts of the database.

    Each transaction also runs the errand, whose changes are not in the journal.
    """

    def __init__(self, database: Session, seed: int, errand: Errand | None = None) -> None:
        self.commits = 0
        self._database = database
        self._seed = seed
        self._errand = errand
        self._long_ones = count(1)
        self._large_wanted = threading.Event()
        self._awaited = threading.Event()
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(TELLERS)

    def __enter__(self) -> Self:
        _open_the_bank(new_transaction(self._database, "opening"))
        self._tellers = [self._pool.submit(self._work, teller) for teller in range(TELLERS)]
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._pool.shutdown()
        for teller in self._tellers:
            teller.result()

    def wait_for_commits(self, more: int) -> None:
        goal = self.commits + more
        self._wait_for(f"{more} commits", lambda: self.commits >= goal)

    def commit_a_large_one(self) -> None:
        self._large_wanted.set()
        self._wait_for("a large transaction", lambda: not self._large_wanted.is_set())

    @contextmanager
    def long_transaction(self) -> Iterator[None]:
        """It writes at once, and commits on leaving. No other waits for its locks meanwhile."""
        number = next(self._long_ones)
        with self._database.another_session() as session:
            transaction = new_transaction(session, f"long.{number}")
            session.execute("BEGIN")
            transaction.update("tellers", TELLERS)
            transaction.fill("ledger", -number, -number)
            yield
            transaction.commit(TELLERS)

    def _wait_for(self, what: str, probe: Callable[[], bool]) -> None:
        self._awaited.set()
        # A teller that is done has failed, and its result raises why.
        wait_for(what, lambda: probe() or any(t.done() and t.result() for t in self._tellers))
        self._awaited.clear()

    def _work(self, teller: int) -> None:
        random = Random(f"{self._seed}.{teller}")
        names = (f"{teller}.{number}" for number in count())
        while not self._done.wait(0.1):
            with suppress(*CONNECTION_LOST), self._database.another_session() as session:
                while not self._done.is_set():
                    # Busy only while someone waits for it, which leaves processor time for faults.
                    self._awaited.wait(random.uniform(0, 0.4))
                    self._done.wait(random.uniform(0, 0.04))
                    self._transact(new_transaction(session, next(names)), teller, random)

    def _transact(self, transaction: Transaction, teller: int, random: Random) -> None:
        session = transaction.session
        large = teller == 0 and self._large_wanted.is_set()
        session.execute("BEGIN")
        transaction.update("tellers", teller)
        _transfer(transaction, random)
        if self._errand:
            self._errand(session, random)
        if random.random() < 0.2:
            _renumber_a_card(transaction, teller)
        if random.random() < 0.05:
            kept = len(transaction.changes)
            session.execute("SAVEPOINT doubt")
            _renumber_a_card(transaction, teller)
            session.execute("ROLLBACK TO SAVEPOINT doubt")
            del transaction.changes[kept:]
        if random.random() < 0.05:
            session.execute("ROLLBACK")
            return
        if large:
            _print_statements(transaction)
        transaction.commit(teller)
        self.commits += 1
        if large:
            self._large_wanted.clear()

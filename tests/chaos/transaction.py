"""A transaction that keeps a journal of its own changes, in each engine's SQL."""

import json
from abc import ABC, abstractmethod
from itertools import count

from harness.database import Database
from harness.mysql import MysqlDatabase

Session = Database | MysqlDatabase


class Transaction(ABC):
    """Each write gives its row a stamp that no other change has."""

    def __init__(self, session: Session, name: str) -> None:
        self.session = session
        self.changes: list[tuple[str, str, str]] = []
        self._stamps = (f"{name}.{number}." for number in count())

    @abstractmethod
    def update(self, table: str, id_: int, more: str = "") -> None: ...

    @abstractmethod
    def fill(self, table: str, first: int, last: int, more: str = "") -> None:
        """In `more`, g is the id."""

    @abstractmethod
    def empty(self, table: str) -> None: ...

    def commit(self, teller: int) -> None:
        # The lock on the counter lasts until the commit, so its numbers are the commit order.
        self.update("counter", 1, ", n = n + 1")
        number = self.session.value("SELECT n FROM counter")
        self.fill("ledger", number, number)
        self.update("tellers", teller)
        journal = f"INSERT INTO truth.journal VALUES ({number}, '{json.dumps(self.changes)}')"
        self.session.execute(f"{journal}; COMMIT")


class PostgresTransaction(Transaction):
    def update(self, table: str, id_: int, more: str = "") -> None:
        self._write(table, f"UPDATE {table} SET stamp = STAMP{more} WHERE id = {id_}")

    def fill(self, table: str, first: int, last: int, more: str = "") -> None:
        series = f"generate_series({first}, {last}) g"
        self._write(table, f"INSERT INTO {table} SELECT g, STAMP || g{more} FROM {series}")

    def empty(self, table: str) -> None:
        self._write(table, f"DELETE FROM {table}")

    def _write(self, table: str, statement: str) -> None:
        statement = statement.replace("STAMP", f"'{next(self._stamps)}'")
        stamps = self.session.rows(f"{statement} RETURNING stamp")
        self.changes += [(table, statement.split()[0], stamp) for (stamp,) in stamps]


class MysqlTransaction(Transaction):
    """Without RETURNING, it names the order of a statement's rows itself."""

    def update(self, table: str, id_: int, more: str = "") -> None:
        stamp = next(self._stamps)
        self.session.execute(f"UPDATE {table} SET stamp = '{stamp}'{more} WHERE id = {id_}")
        self.changes.append((table, "UPDATE", stamp))

    def fill(self, table: str, first: int, last: int, more: str = "") -> None:
        stamp, ids = next(self._stamps), range(first, last + 1)
        series = " UNION ALL ".join(f"SELECT {id_} g" for id_ in ids)
        query = f"SELECT g, CONCAT('{stamp}', g){more} FROM ({series}) series ORDER BY g"
        self.session.execute(f"INSERT INTO {table} {query}")
        self.changes += [(table, "INSERT", f"{stamp}{id_}") for id_ in ids]

    def empty(self, table: str) -> None:
        stamps = self.session.rows(f"SELECT stamp FROM {table} ORDER BY id")
        self.session.execute(f"DELETE FROM {table} ORDER BY id")
        self.changes += [(table, "DELETE", stamp) for (stamp,) in stamps]


def new_transaction(session: Session, name: str) -> Transaction:
    kind = MysqlTransaction if isinstance(session, MysqlDatabase) else PostgresTransaction
    return kind(session, name)

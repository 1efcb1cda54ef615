"""A test's own connection to a database: the application, and the DBA who looks on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict

from harness.wait import wait_for


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def parse_lsn(text: str) -> int:
    high, low = text.split("/")
    return int(high, 16) << 32 | int(low, 16)


@dataclass(frozen=True)
class Slot:
    name: str
    active: bool
    confirmed: int


class _BooleanLoader(Loader):
    def load(self, data: Buffer) -> bool:
        return bytes(data) in (b"t", b"1")  # dolphin prints digits.


class Database:
    """Each statement commits by itself. The SQL here runs on PostgreSQL and on openGauss."""

    def __init__(self, conninfo: str) -> None:
        self.conninfo = conninfo
        self.name = str(conninfo_to_dict(conninfo)["dbname"])
        self._connection = self._connect()

    def _connect(self) -> psycopg.Connection[tuple[Any, ...]]:
        connection = psycopg.connect(
            self.conninfo, autocommit=True, prepare_threshold=None, client_encoding="UTF8"
        )
        connection.adapters.register_loader("bool", _BooleanLoader)
        return connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def reconnect(self) -> None:
        self.close()
        self._connection = self._connect()

    def another_session(self) -> "Database":
        return Database(self.conninfo)

    def execute(self, *statements: str) -> None:
        for statement in statements:
            self._connection.execute(statement)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(query).fetchall()

    def column(self, query: str) -> list[Any]:
        return [row[0] for row in self.rows(query)]

    def value(self, query: str) -> Any:
        (value,) = self.column(query)
        return value

    @cached_property
    def is_opengauss(self) -> bool:
        """True of VastBase too."""
        return bool(
            self.rows(
                "SELECT 1 FROM pg_attribute"
                " WHERE attrelid = 'pg_database'::regclass AND attname = 'datcompatibility'"
            )
        )

    @cached_property
    def is_opengauss_before_6(self) -> bool:
        """Such a server sends no TRUNCATE, and no row that a transaction writes after DDL."""
        return self.is_opengauss and not self.rows(
            "SELECT 1 FROM pg_attribute WHERE attname = 'pubtruncate'"
        )

    @cached_property
    def has_dolphin(self) -> bool:
        """openGauss installs it in each database of mode B, if it has that extension."""
        return bool(self.rows("SELECT 1 FROM pg_extension WHERE extname = 'dolphin'"))

    def create_table(
        self, name: str = "t", columns: str = "id int PRIMARY KEY, v text", *, full: bool = True
    ) -> None:
        """One transaction, so that a worker never sees the table without its replica identity."""
        if self.has_dolphin:  # There the keyword alone means numeric(10,0).
            columns = re.sub(r"\bnumeric\b(?!\()", "pg_catalog.numeric", columns)
        identity = f"; ALTER TABLE {name} REPLICA IDENTITY FULL" if full else ""
        self.execute(f"CREATE TABLE {name} ({columns}){identity}")

    def literal(self, declared: str, expression: str) -> str:
        """Before 6.0, dolphin's `unhex` gives a text, which ends at the first zero byte."""
        if not self.is_opengauss_before_6:
            return expression
        call = r"hextoraw(\1)" if declared == "raw" else r"decode(\1, 'hex')"
        call += "::longblob::blob" if declared == "blob" else ""
        return re.sub(r"unhex\((.*)\)", call, expression)

    def insert(self, *ids: int, table: str = "t") -> None:
        """One transaction for each id."""
        self.execute(*(f"INSERT INTO {table} (id) VALUES ({id_})" for id_ in ids))

    def copy(self, target: str, lines: Iterable[object]) -> None:
        with self._connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            copy.write("".join(f"{line}\n" for line in lines))

    def replica_identity(self, table: str) -> str:
        """`d` for default, `f` for full, `i` for an index, `n` for nothing."""
        return str(
            self.value(f"SELECT relreplident::text FROM pg_class WHERE oid = '{table}'::regclass")
        )

    def publications(self) -> list[str]:
        if not self.rows("SELECT 1 FROM pg_class WHERE relname = 'pg_publication'"):
            return []
        return self.column("SELECT pubname FROM pg_publication")

    def is_postgres_before(self, version: int) -> bool:
        return (
            not self.is_opengauss and int(self.value("SHOW server_version_num")) < version * 10_000
        )

    def has_plugin(self, name: str) -> bool:
        """No catalog lists them, so it makes a slot."""
        try:
            self.execute(f"SELECT pg_create_logical_replication_slot('{self.name}', '{name}')")
        except (psycopg.errors.UndefinedFile, psycopg.errors.InsufficientPrivilege):
            return False
        self.execute(f"SELECT pg_drop_replication_slot('{self.name}')")
        return True

    def published_tables(self) -> set[str]:
        return set(self.column("SELECT schemaname || '.' || tablename FROM pg_publication_tables"))

    def wal_position(self) -> int:
        function = "pg_current_xlog_location" if self.is_opengauss else "pg_current_wal_lsn"
        return parse_lsn(self.value(f"SELECT {function}()::text"))

    def slots(self) -> list[Slot]:
        confirmed = "confirmed_flush" if self.is_opengauss else "confirmed_flush_lsn"
        rows = self.rows(
            f"SELECT slot_name, active, {confirmed}::text FROM pg_replication_slots"
            " WHERE database = current_database()"
        )
        return [Slot(name, active, parse_lsn(lsn or "0/0")) for name, active, lsn in rows]

    def slot(self) -> Slot:
        (slot,) = self.slots()
        return slot

    def await_older_transactions(self) -> None:
        """On openGauss, a new slot needs this after its publication, and rows to count as old."""
        if self.is_opengauss:
            # The server computes xmin at a commit, and about once a second.
            query = "SELECT txid_current(), txid_snapshot_xmin(txid_current_snapshot())"
            xid = self.value("SELECT txid_current()")
            wait_for("older transactions to end", lambda: self.rows(query)[0][1] >= xid)

    def create_slot(self, name: str) -> None:
        self.await_older_transactions()
        self.execute(f"SELECT pg_create_logical_replication_slot('{name}', 'pgoutput')")

    def wait_until_slots_are_free(self) -> None:
        """A slot stays active for a moment after its client has gone."""
        wait_for("the slots to be released", lambda: not any(s.active for s in self.slots()))

    def drop_slots(self) -> None:
        self.wait_until_slots_are_free()
        self.execute(*(f"SELECT pg_drop_replication_slot('{s.name}')" for s in self.slots()))

"""Databases of mode B, which are used again because installing dolphin in each would take long."""

from itertools import count

from harness.database import Database, quote

_LOCKS = 0x43444300  # The first of our advisory locks.
_NOT_OF_AN_EXTENSION = "NOT EXISTS (SELECT 1 FROM pg_depend WHERE objid = o.oid AND deptype = 'e')"
# Each gives the statements that remove one kind of thing.
_REMOVALS = [
    "SELECT 'DROP PUBLICATION ' || quote_ident(pubname) FROM pg_publication",
    "SELECT 'DROP SCHEMA ' || quote_ident(nspname) || ' CASCADE' FROM pg_namespace o"
    f" WHERE oid >= 16384 AND nspname !~ '^pg_' AND {_NOT_OF_AN_EXTENSION}",
    "SELECT 'DROP ' || CASE relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE 'SEQUENCE' END"
    " || ' IF EXISTS public.' || quote_ident(relname) || ' CASCADE' FROM pg_class o"
    f" WHERE relnamespace = 2200 AND relkind IN ('r', 'v', 'S') AND {_NOT_OF_AN_EXTENSION}"
    " ORDER BY relkind DESC",
    "SELECT 'DROP FUNCTION ' || oid::regprocedure::text || ' CASCADE' FROM pg_proc o"
    f" WHERE pronamespace = 2200 AND {_NOT_OF_AN_EXTENSION}",
    "SELECT 'DROP TYPE IF EXISTS public.' || quote_ident(typname) || ' CASCADE' FROM pg_type o"
    " WHERE typnamespace = 2200 AND (typtype IN ('e', 's', 'd')"
    f" OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')) AND {_NOT_OF_AN_EXTENSION}",
]


class KeptDatabase:
    """The first that no other test is using."""

    def __init__(self, conninfo: str) -> None:
        self._holder = Database(conninfo)
        number = next(
            n for n in count() if self._holder.value(f"SELECT pg_try_advisory_lock({_LOCKS + n})")
        )
        self.name = f"vastcdc_test_b{number}"
        self.exists = bool(
            self._holder.rows(f"SELECT 1 FROM pg_database WHERE datname = '{self.name}'")
        )
        self._database: Database | None = None

    def take(self, database: Database) -> Database:
        """Empties it, whatever the last test has left."""
        self._database = database
        self._holder.execute(
            f"ALTER DATABASE {self.name} RESET ALL",
            f"GRANT CONNECT, TEMPORARY ON DATABASE {self.name} TO PUBLIC",
        )
        database.reconnect()
        database.drop_slots()
        for removal in _REMOVALS:
            database.execute(*database.column(removal))
        database.reconnect()  # Or else the statistics show these drops during the test.
        return database

    def release(self, roles: list[str]) -> None:
        """`roles` are about to be dropped, so they must own nothing in it."""
        with self._holder:
            if self._database is None:
                return
            self._database.reconnect()
            with self._database as database:
                database.drop_slots()
                for role in set(roles) & set(database.column("SELECT rolname FROM pg_roles")):
                    database.execute(*database.column(_REMOVALS[0]))
                    database.execute(f"DROP OWNED BY {quote(role)} CASCADE")

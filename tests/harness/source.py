"""The servers that a worker can be aimed at, behind one interface."""

import os
import secrets
from dataclasses import dataclass, replace
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from harness.certificates import Certificates
from harness.database import Database, quote
from harness.kept_database import KeptDatabase
from harness.servers import PostgresServer
from harness.standin.server import StandIn
from harness.wait import wait_for


@dataclass(frozen=True)
class Endpoint:
    """How a worker gets in."""

    host: str
    port: int
    user: str
    password: str
    replication_port: int | None = None
    tls_mode: str = "disable"
    ca: Path | None = None


class Source:
    """A server and what one test has made in it. `close` removes all that again."""

    ca: Path | None = None  # Signed the server's certificate.
    mode: str | None = None  # The compatibility mode of databases whose test names none.

    def __init__(self, conninfo: str) -> None:
        self._conninfo = conninfo
        self._databases: list[Database] = []
        self._roles: list[str] = []
        self.admin = Database(conninfo)
        fields = conninfo_to_dict(conninfo)
        hosts, ports = str(fields["host"]).split(","), str(fields.get("port") or 5432).split(",")
        self.endpoint, *self.standbys = (
            Endpoint(
                host=host,
                port=int(port),
                user=str(fields["user"]),
                password=str(fields["password"]),
                tls_mode=str(fields.get("sslmode", "prefer")),
            )
            for host, port in zip(hosts, ports, strict=True)
        )

    def create_database(
        self, name: str | None = None, encoding: str = "UTF8", mode: str | None = None
    ) -> Database:
        """`mode` is one of openGauss's compatibility modes."""
        name = name or f"vastcdc_test_{secrets.token_hex(5)}"
        self._databases.append(self._make_database(name, encoding, mode or self.mode))
        return self._databases[-1]

    def _make_database(self, name: str, encoding: str, mode: str | None) -> Database:
        self.admin.execute(
            f"CREATE DATABASE {quote(name)} TEMPLATE template0 ENCODING '{encoding}'"
            " LC_COLLATE 'C' LC_CTYPE 'C'" + (f" DBCOMPATIBILITY '{mode}'" if mode else "")
        )
        try:
            return self._open_database(name)
        except psycopg.OperationalError as error:
            if "Please use the original role" not in str(error):
                raise
            self.admin.execute(f"DROP DATABASE {quote(name)}")
            pytest.skip("before 6.0, only the initial user can install dolphin in a new database")

    def _open_database(self, name: str) -> Database:
        while True:
            try:
                return Database(make_conninfo(self._conninfo, dbname=name))
            except psycopg.OperationalError as error:
                # The first login installs dolphin, and may give up waiting for that.
                if f"Could not connect to the {name}" not in str(error):
                    raise

    def create_role(self, options: str = "REPLICATION") -> Endpoint:
        """A role that owns nothing, with the server's usual kind of password."""
        user, password = f"vastcdc_test_{secrets.token_hex(5)}", f"Pw@1{secrets.token_hex(8)}"
        self.admin.execute(f"CREATE ROLE {user} LOGIN {options} PASSWORD '{password}'")
        self.remove_later(user)
        return replace(self.endpoint, user=user, password=password)

    def remove_later(self, role: str) -> None:
        self._roles.append(role)

    def login(self, method: str) -> Endpoint:
        """A role that logs in by `method`. Skips the test if there can be none."""
        raise NotImplementedError

    def set_stream_timeout(self, database: Database, seconds: int) -> None:
        """How long the server bears a silent replication client, in this database alone."""
        setting = "logical_sender_timeout" if database.is_opengauss else "wal_sender_timeout"
        database.execute(f"ALTER DATABASE {quote(database.name)} SET {setting} = '{seconds}s'")

    def close(self) -> None:
        self.admin.reconnect()  # The test may have restarted the server.
        with self.admin:
            for database in self._databases:
                database.reconnect()
                with database:
                    database.drop_slots()
                self.admin.execute(f"DROP DATABASE {quote(database.name)}")
            self.admin.execute(*(f"DROP ROLE IF EXISTS {role}" for role in self._roles))


class ExternalSource(Source):
    """Somebody else's server, which is never restarted or reconfigured."""

    def __init__(self, conninfo: str) -> None:
        super().__init__(conninfo)
        ca = os.environ.get("VASTCDC_TEST_CA") or conninfo_to_dict(conninfo).get("sslrootcert")
        self.mode = os.environ.get("VASTCDC_TEST_COMPATIBILITY")
        self._kept: list[KeptDatabase] = []
        self.ca = Path(str(ca)) if ca else None
        if ports := os.environ.get("VASTCDC_TEST_REPLICATION_PORT"):
            self.endpoint, *self.standbys = (
                replace(server, replication_port=int(port))
                for server, port in zip(
                    [self.endpoint, *self.standbys], ports.split(","), strict=True
                )
            )
        if self.endpoint.tls_mode.startswith("verify"):
            self.endpoint = replace(self.endpoint, ca=self.ca)

    def create_database(
        self, name: str | None = None, encoding: str = "UTF8", mode: str | None = None
    ) -> Database:
        if name or encoding != "UTF8" or (mode or self.mode) != "B":
            return super().create_database(name, encoding, mode)
        kept = KeptDatabase(self._conninfo)
        self._kept.append(kept)
        if kept.exists:
            return kept.take(self._open_database(kept.name))
        return kept.take(self._make_database(kept.name, encoding, "B"))

    def close(self) -> None:
        for kept in self._kept:
            kept.release(self._roles)
        super().close()

    def login(self, method: str) -> Endpoint:
        variable = f"VASTCDC_TEST_LOGIN_{method.upper()}"
        if variable not in os.environ:
            pytest.skip(f"{variable} names no role that logs in by {method}")
        user, _, password = os.environ[variable].partition(":")
        return replace(self.endpoint, user=user, password=password)


class PostgresSource(Source):
    """A throwaway server, on which `secure` has been called."""

    def __init__(self, server: PostgresServer, certificates: Certificates) -> None:
        super().__init__(server.conninfo)
        self.server = server
        self.ca = certificates.ca

    def create_role(self, options: str = "REPLICATION") -> Endpoint:
        return super().create_role(f"{options} IN ROLE admitted")

    def login(self, method: str) -> Endpoint:
        stored_as = {"md5": "md5", "scram": "scram-sha-256"}[method]
        self.admin.execute(f"SET password_encryption = '{stored_as}'")
        return self.create_role()

    def change_password(self, role: Endpoint, password: str) -> None:
        self.admin.execute(f"ALTER ROLE {role.user} PASSWORD '{password}'")

    def admit(self, lines: list[str]) -> None:
        """Adds to pg_hba.conf, with any address in place of the one that is left open."""
        text = "".join(f"{line}\n" for line in lines).replace("<ADDRESS>/<BITS>", "0.0.0.0/0")
        with (self.server.data / "pg_hba.conf").open("a") as rules:
            rules.write(text)
        loaded = "SELECT pg_conf_load_time()"
        before = self.admin.value(loaded)
        self.admin.execute("SELECT pg_reload_conf()")
        wait_for("the server to reload", lambda: self.admin.value(loaded) > before)

    def shut_out(self, role: Endpoint) -> None:
        """Leaves the role without the pg_hba.conf line that replication needs."""
        self.admin.execute(f"REVOKE admitted FROM {role.user}")


class StandInSource(PostgresSource):
    """The worker sees only the stand-in; the test's own SQL goes straight to PostgreSQL."""

    def __init__(self, server: PostgresServer, certificates: Certificates) -> None:
        super().__init__(server, certificates)
        self.standin = StandIn(server.socket, certificates.server_context(), self.endpoint.host)
        self.endpoint = replace(
            self.endpoint, port=self.standin.port, replication_port=self.standin.replication_port
        )
        self.standin.rules.add_account(self.endpoint.user, self.endpoint.password, "sha256")

    def create_role(self, options: str = "REPLICATION") -> Endpoint:
        role = super().create_role(options)
        self.standin.rules.add_account(role.user, role.password, "sha256")
        return role

    def login(self, method: str) -> Endpoint:
        role = self.create_role()
        self.standin.rules.add_account(role.user, role.password, method)
        return role

    def change_password(self, role: Endpoint, password: str) -> None:
        self.standin.rules.accounts[role.user].password = password

    def shut_out(self, role: Endpoint) -> None:
        self.standin.rules.accounts[role.user].may_replicate = False

    def set_stream_timeout(self, database: Database, seconds: int) -> None:
        super().set_stream_timeout(database, seconds)  # The worker learns it by SQL.
        self.standin.rules.timeout = seconds

    def close(self) -> None:
        self.standin.close()
        super().close()

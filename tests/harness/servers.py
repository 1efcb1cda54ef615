"""The throwaway servers of tests/env."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from harness.certificates import Certificates
from harness.database import Database
from harness.wait import wait_for

ROOT = Path(__file__).resolve().parents[2]
WITH_ZOOKEEPER = os.environ.get("VASTCDC_TEST_KAFKA_VERSION") == "2.8"


class Server:
    """One server, kept in `folder` by a script of tests/env."""

    script: str

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _run(self, command: str, *arguments: str) -> str:
        script = ROOT / "tests/env" / self.script
        # Not a pipe, which a server that inherits it would hold open.
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            done = subprocess.run(
                [script, command, self.folder, *arguments],
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )
            errors.seek(0)
            printed = errors.read()
        if done.returncode != 0:
            # A failed fixture shows its captured output once, but its error for every test.
            raise RuntimeError(f"tests/env/{self.script} {command} failed:\n{printed}")
        sys.stderr.write(printed)
        return done.stdout.strip().rpartition("\n")[2]

    def up(self, *settings: str) -> str:
        """Creates and starts the server, and returns its address."""
        return self._run("up", *settings)

    def down(self) -> None:
        self._run("down")

    @property
    def pid(self) -> int:
        return int(self._run("pid"))

    def stop(self, *, crashed: bool = False) -> None:
        self._run("crash" if crashed else "stop")

    def start(self) -> None:
        self._run("start")

    @contextmanager
    def stopped(self, *, crashed: bool = False) -> Iterator[None]:
        self.stop(crashed=crashed)
        try:
            yield
        finally:
            self.start()


class KafkaServer(Server):
    script = "kafka"
    address: str

    def up(self, *settings: str) -> str:
        self.address = super().up(*settings)
        return self.address

    def port(self, listener: str) -> int:
        return int(self._run("port", listener))

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Connections stay open, and nothing answers."""
        pid = self.pid
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)


class Kdc(Server):
    script = "kdc"
    realm = "VASTCDC.TEST"
    port: int

    def up(self, *settings: str) -> str:
        self.port = int(super().up(*settings))
        return str(self.port)

    @property
    def config(self) -> Path:
        return self.folder / "krb5.conf"

    def admit(self, principal: str, seconds: int = 3600) -> bytes:
        """Gives it a new key, and tickets of that life. Returns its keytab."""
        return Path(self._run("keytab", principal, str(seconds))).read_bytes()

    def remove(self, principal: str) -> None:
        self._run("remove", principal)

    def issued(self, principal: str) -> int:
        """How many tickets it has got with its keytab."""
        lines = (self.folder / "kdc.log").read_text().splitlines()
        ending = f" {principal}@{self.realm} for krbtgt/{self.realm}@{self.realm}"
        return sum("ISSUE" in line and line.endswith(ending) for line in lines)


class MysqlServer(Server):
    script = "mysql"
    port: int

    def up(self, *settings: str) -> str:
        """The first of them is the version."""
        self.port = int(super().up(*settings))
        return f"127.0.0.1:{self.port}"


class PostgresServer(Server):
    script = "postgres"
    conninfo: str

    def up(self, *settings: str) -> str:
        self.conninfo = make_conninfo(super().up(*settings), sslmode="disable")
        return self.conninfo

    def up_as_standby(self, primary: "PostgresServer") -> None:
        port = self._run("standby", str(primary.folder))
        self.conninfo = make_conninfo(primary.conninfo, port=port)

    def promote(self) -> None:
        self._run("promote")

    @property
    def data(self) -> Path:
        return (self.folder / "data").resolve()

    @property
    def socket(self) -> Path:
        """Any role gets in through this without a password."""
        return self.data / f".s.PGSQL.{conninfo_to_dict(self.conninfo)['port']}"

    def configure(self, setting: str, value: str) -> None:
        """Changes a setting that needs no restart, and waits until new sessions have it."""
        with Database(self.conninfo) as admin:
            admin.execute(f"ALTER SYSTEM SET {setting} = '{value}'", "SELECT pg_reload_conf()")

        def applied() -> bool:
            with Database(self.conninfo) as session:
                return bool(session.value(f"SHOW {setting}") == value)

        wait_for(f"{setting} to be {value}", applied)

    def secure(self, certificates: Certificates) -> None:
        """Offers TLS, and from now on admits only `postgres` and members of the role `admitted`."""
        owner = self.data.stat()
        for file in (certificates.certificate, certificates.key):
            os.chown(shutil.copy(file, self.data), owner.st_uid, owner.st_gid)
        (self.data / "pg_hba.conf").write_text(
            "local all all trust\nlocal replication all trust\n"
            "host all postgres,+admitted all md5\n"
        )
        with Database(self.conninfo) as admin:
            admin.execute("CREATE ROLE admitted")
        self.configure("ssl", "on")

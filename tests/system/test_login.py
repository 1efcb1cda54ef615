"""Getting into the database, and being told why not."""

from dataclasses import replace
from pathlib import Path

import pytest

from harness.certificates import Certificates
from harness.database import Database
from harness.pipeline import Pipeline
from harness.relay import Relay
from harness.source import Endpoint, PostgresSource, Source, StandInSource

ADMINISTERS = pytest.mark.only("postgres", "standin", reason="depends on the server's pg_hba.conf")
STANDIN = pytest.mark.only("standin", reason="needs a server that is set up for this test")


def hand_over(db: Database, pipeline: Pipeline, role: Endpoint) -> None:
    """Makes the table t, and gives the role the least rights that it needs to publish it."""
    db.create_table()
    db.execute(f"GRANT CREATE ON DATABASE {db.name} TO {role.user}")
    db.execute(f"ALTER TABLE t OWNER TO {role.user}")
    pipeline.connect_to(role)


def ca_of(source: Source) -> Path:
    if source.ca is None:
        pytest.skip("VASTCDC_TEST_CA names no certificate authority")
    return source.ca


@pytest.mark.parametrize("tls", ["disable", "verify-full"])
@pytest.mark.parametrize(
    "method",
    [
        "md5",
        pytest.param("scram", marks=pytest.mark.without("standin")),
        pytest.param("sha256", marks=pytest.mark.without("postgres")),
        pytest.param("sm3", marks=pytest.mark.without("postgres")),
    ],
)
def test_login(source: Source, db: Database, pipeline: Pipeline, method: str, tls: str) -> None:
    ca = None if tls == "disable" else ca_of(source)
    role = replace(source.login(method), tls_mode=tls, ca=ca)
    hand_over(db, pipeline, role)
    worker = pipeline.start()
    db.insert(1)
    assert pipeline.ids() == [1]
    assert role.password not in worker.log + pipeline.checkpoint_file.read_text()
    if isinstance(source, StandInSource):
        assert {login.tls for login in source.standin.rules.logins} == {ca is not None}


@ADMINISTERS
def test_tls_is_used_by_default_where_it_is_offered(source: Source, stopped: Pipeline) -> None:
    stopped.configure({"source.tls": None})
    stopped.start()
    if isinstance(source, StandInSource):
        assert source.standin.rules.logins[-1].tls
    else:
        query = "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_replication USING (pid)"
        assert source.admin.column(query) == [True]


def test_a_certificate_from_another_authority(
    source: Source, stopped: Pipeline, tmp_path: Path
) -> None:
    ca_of(source)
    before = stopped.positions()
    stopped.connect_to(replace(source.endpoint, tls_mode="verify-ca", ca=Certificates(tmp_path).ca))
    stopped.spawn().fails_with("TlsFailed")
    assert stopped.positions() == before


@ADMINISTERS
def test_a_certificate_for_another_name(source: Source, stopped: Pipeline) -> None:
    by_name = replace(source.endpoint, host="localhost", ca=source.ca)
    stopped.connect_to(replace(by_name, tls_mode="verify-full"))
    stopped.spawn().fails_with("TlsFailed")
    stopped.connect_to(replace(by_name, tls_mode="verify-ca"))
    stopped.run_once()
    assert stopped.ids() == [1]


@STANDIN
def test_a_server_without_tls(source: StandInSource, stopped: Pipeline) -> None:
    source.standin.rules.tls = None
    stopped.configure({"source.tls.mode": "require"})
    stopped.spawn().fails_with("TlsFailed")
    stopped.configure({"source.tls.mode": "prefer"})
    stopped.run_once()
    assert stopped.ids() == [1]


def test_a_wrong_password_is_tried_once(source: Source, stopped: Pipeline) -> None:
    before = stopped.positions()
    role = source.create_role()  # Its own, since failures can lock a role.
    stopped.connect_to(replace(role, password="Wrong@12345", tls_mode="prefer"))
    worker = stopped.spawn()
    worker.fails_with("LoginRejected")
    assert "Wrong@12345" not in worker.log
    assert stopped.positions() == before
    if isinstance(source, StandInSource):
        assert source.standin.rules.accounts[role.user].failures == 1


@ADMINISTERS
def test_a_missing_pg_hba_line(source: PostgresSource, db: Database, pipeline: Pipeline) -> None:
    role = source.create_role()
    hand_over(db, pipeline, role)
    pipeline.run_once()
    db.insert(1)
    before = pipeline.positions()
    source.shut_out(role)
    assert "pg_hba.conf" in pipeline.spawn().fails_with("HostNotAllowed")
    assert pipeline.positions() == before


@ADMINISTERS
def test_a_role_that_may_not_replicate(source: Source, db: Database, pipeline: Pipeline) -> None:
    hand_over(db, pipeline, source.create_role("NOREPLICATION"))
    assert "REPLICATION" in pipeline.spawn().fails_with("PermissionDenied")
    assert db.slots() == []


def test_a_missing_database(db: Database, pipeline: Pipeline) -> None:
    pipeline.configure({"source.database": f"{db.name}_not"})
    assert f"{db.name}_not" in pipeline.spawn().fails_with("DatabaseMissing")


@STANDIN
def test_the_two_ports_mixed_up(source: StandInSource, stopped: Pipeline) -> None:
    before = stopped.positions()
    stopped.configure({"source.replicationPort": None})
    assert "source.replicationPort" in stopped.spawn().fails_with("WrongPort")
    stopped.configure({"source.port": source.standin.replication_port})
    assert "source.port" in stopped.spawn().fails_with("WrongPort")
    assert stopped.positions() == before


@ADMINISTERS
def test_a_changed_password_is_read_at_the_next_connect(
    source: PostgresSource, db: Database, pipeline: Pipeline, relay: Relay
) -> None:
    role = source.create_role()
    hand_over(db, pipeline, replace(relay.endpoint, user=role.user, password=role.password))
    worker = pipeline.start()
    source.change_password(role, "Changed@12345")
    pipeline.secret("password", "Changed@12345")
    relay.cut()
    worker.wait_for_log("streaming from", times=2)
    db.insert(1)
    assert pipeline.ids() == [1]


def test_a_password_from_the_environment_or_a_file(source: Source, stopped: Pipeline) -> None:
    stopped.env["DB_PASSWORD"] = source.endpoint.password
    stopped.configure({"source.password": {"env": "DB_PASSWORD"}})
    stopped.run_once()
    stopped.database.insert(2)
    stopped.configure({"source.password": {"file": str(stopped.folder / "secrets/db/password")}})
    stopped.run_once()
    assert stopped.ids() == [1, 2]

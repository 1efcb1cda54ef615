"""The login, and what `check` asks of the DBA."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from harness.certificates import Certificates
from harness.mysql import IS_MARIADB, PASSWORD, VERSION, MysqlDatabase, MysqlPipeline
from harness.servers import MysqlServer

MakeServer = Callable[..., MysqlServer]
MakePipeline = Callable[[MysqlDatabase], MysqlPipeline]


def report(pipeline: MysqlPipeline, *flags: str) -> Any:
    command = pipeline.spawn("--json", *flags, command="check")
    command.wait()
    return json.loads(command.output)


def statements_in(node: Any) -> list[str]:
    """The SQL among the fixes of a report."""
    if isinstance(node, dict):
        own = [node["text"]] if node.get("place") == "sql" else []
        return own + statements_in(list(node.values()))
    return [one for item in node for one in statements_in(item)] if isinstance(node, list) else []


def test_the_ticket_is_enough(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table()
    db.insert(1)
    pipeline.configure({"source.user": f"o'`{db.name}"})
    statements = statements_in(report(pipeline, "--requirements"))
    db.execute(*(one.replace("'<PASSWORD>'", db.connection.escape(PASSWORD)) for one in statements))
    pipeline.spawn(command="check").succeeds()
    pipeline.run_once()
    assert pipeline.ids() == [1]


@pytest.mark.parametrize("rights", ["REPLICATION SLAVE", "REPLICATION CLIENT", "PROCESS"])
def test_a_missing_right_comes_with_its_grant(
    db: MysqlDatabase, pipeline: MysqlPipeline, rights: str
) -> None:
    db.create_table()
    db.execute(f"REVOKE {rights} ON *.* FROM {pipeline.user}")
    assert "GRANT" in pipeline.spawn().fails_with("PermissionDenied")
    db.execute(*statements_in(report(pipeline)))
    pipeline.run_once()


def test_a_wrong_password(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table()
    pipeline.secret("password", "not it")
    assert "not it" not in pipeline.spawn().fails_with("LoginRejected")


def test_a_pattern_that_matches_nothing(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    assert db.name in pipeline.spawn().fails_with("NoTableMatches")


def test_a_table_that_cannot_be_read_stops_no_other(
    db: MysqlDatabase, copied: MysqlPipeline
) -> None:
    db.create_table("u", "id int PRIMARY KEY, v text CHARSET swe7")
    for table in ("u", "t"):
        db.insert(4, table=table)
    copied.start().wait_for_log("u has a column in the charset swe7")
    assert "TableNotSupported" in json.dumps(report(copied))
    db.execute("ALTER TABLE u CONVERT TO CHARACTER SET utf8mb4")
    copied.runs[-1].wait_for_log(f"finished reading {db.name}.u")
    assert (copied.ids(), copied.ids("u")) == ([1, 2, 3, 4], [4])


@pytest.mark.slow
def test_a_filter_of_the_binlog(make_server: MakeServer, make_pipeline: MakePipeline) -> None:
    with MysqlDatabase.create(make_server("binlog-do-db=other")) as db:
        db.create_table()
        assert db.name in make_pipeline(db).spawn().fails_with("BinlogIncomplete")


@pytest.mark.slow
@pytest.mark.skipif(VERSION == "5.7", reason="its TLS library has no version that OpenSSL 3 allows")
def test_tls(
    make_server: MakeServer, make_pipeline: MakePipeline, certificates: Certificates, tmp_path: Path
) -> None:
    files = {"ca": certificates.ca, "cert": certificates.certificate, "key": certificates.key}
    with MysqlDatabase.create(make_server(*(f"ssl-{k}={v}" for k, v in files.items()))) as db:
        db.create_table()
        db.insert(1)
        pipeline = make_pipeline(db)
        db.execute(f"ALTER USER {pipeline.user} REQUIRE X509")
        cert, key = certificates.client(pipeline.user)
        stranger = Certificates(tmp_path / "stranger").ca
        pems = {"ca": stranger.read_text(), "cert": cert, "key": key}
        tls = {name: pipeline.secret(name, pem) for name, pem in pems.items()}
        pipeline.configure({"source.tls": tls})
        pipeline.spawn().fails_with("TlsFailed")
        pipeline.secret("ca", certificates.ca.read_text())
        pipeline.configure({"source.host": "localhost"})
        pipeline.spawn().fails_with("TlsFailed")
        pipeline.configure({"source.host": "127.0.0.1"})
        pipeline.run_once()
        db.insert(2)
        pipeline.run_once()
        assert pipeline.ids() == [1, 2]


@pytest.mark.skipif(not IS_MARIADB, reason="MySQL makes itself a certificate")
def test_require_takes_no_server_without_tls(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    db.create_table()
    pipeline.configure({"source.tls.mode": "require"})
    pipeline.spawn().fails_with("TlsFailed")

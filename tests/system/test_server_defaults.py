"""Defaults of a server, a database or the environment that must not change what the worker does."""

import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from harness.certificates import Certificates
from harness.copies import assert_replay_is_the_table, fill
from harness.database import Database, quote
from harness.fixes import check, fixes_of, reasons
from harness.gaps import assert_follows
from harness.kafka import Kafka
from harness.pipeline import Pipeline
from harness.source import PostgresSource, StandInSource

CHINESE = "zh_CN.UTF-8"


@pytest.fixture
def chinese(
    make_source: Callable[..., PostgresSource], monkeypatch: pytest.MonkeyPatch
) -> Iterator[PostgresSource]:
    """A server that speaks Chinese, as would libpq in a worker that heeded its locale."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # For the server's user.
        # A locale's name alone chooses the translations, so none has to be compiled.
        Path(folder, CHINESE).symlink_to("/usr/lib/locale/C.utf8")
        monkeypatch.setenv("LOCPATH", folder)
        yield make_source(f"lc_messages={CHINESE}")


@pytest.mark.only("postgres", reason="needs a server that speaks Chinese")
def test_errors_in_chinese_have_their_reasons(
    chinese: PostgresSource, kafka: Kafka, delivery: str, tmp_path: Path
) -> None:
    db = chinese.create_database()
    db.create_table()
    with closing(Pipeline(tmp_path, chinese.endpoint, db, kafka, delivery)) as pipeline:
        pipeline.env |= {"LC_ALL": CHINESE, "LANGUAGE": "zh_CN"}
        shut_out, barred, uncertified = (chinese.create_role() for _ in range(3))
        chinese.shut_out(shut_out)
        chinese.shut_out(uncertified)
        chinese.server.configure(
            "ssl_ca_file", str(shutil.copy(chinese.ca or "", chinese.server.data))
        )
        chinese.admit([f"hostssl all {uncertified.user} all md5 clientcert=verify-ca"])
        db.execute(f"ALTER ROLE {barred.user} NOLOGIN")
        stranger = Certificates(tmp_path / "stranger", chinese.endpoint.host)
        for endpoint, reason in [
            (shut_out, "HostNotAllowed"),
            (barred, "PermissionDenied"),
            (replace(uncertified, tls_mode="require"), "TlsFailed"),
            (replace(barred, password=secrets.token_hex()), "LoginRejected"),
            # libpq itself finds that the server's certificate has another issuer.
            (replace(barred, tls_mode="verify-ca", ca=stranger.ca), "TlsFailed"),
        ]:
            pipeline.connect_to(endpoint)
            assert reason in reasons(check(pipeline)).values()

        pipeline.connect_to(chinese.endpoint)
        pipeline.run_once()
        db.insert(1)
        pipeline.run_once()
        (name,) = db.publications()
        db.execute(f"DROP PUBLICATION {name}")
        db.insert(2)
        db.execute(f"CREATE PUBLICATION {name} FOR TABLE t")
        assert_follows("Stop", pipeline, "PublicationMissing")


@pytest.mark.only("postgres", reason="needs PostgreSQL 17")
def test_a_transaction_timeout_does_not_end_the_stream(db: Database, pipeline: Pipeline) -> None:
    if not db.rows("SELECT 1 FROM pg_settings WHERE name = 'transaction_timeout'"):
        pytest.skip("transaction_timeout came with PostgreSQL 17")
    db.create_table()
    pipeline.run_once()
    fill(db, 200_000)
    db.execute(f"ALTER DATABASE {db.name} SET transaction_timeout = '100ms'")
    assert pipeline.run_once("--stdout").output.count("\n") == 200_000


@pytest.mark.only("standin", reason="the stand-in shows how the worker sets up its connections")
def test_both_kinds_of_connection_are_pinned(
    source: StandInSource, db: Database, pipeline: Pipeline
) -> None:
    source.standin.rules.sql_mode = "sql_mode_strict"
    db.create_table()
    fill(db, 3)
    pipeline.configure({"snapshot.mode": "Initial"})
    pipeline.run_once()
    assert_replay_is_the_table(pipeline)
    options = source.standin.rules.replication_options[-1].split()
    assert {
        "dolphin.sql_mode=pipes_as_concat,ansi_quotes,pad_char_to_full_length",
        "idle_in_transaction_session_timeout=0",
        "lock_timeout=0",
        "statement_timeout=0",
    } <= set(options)


@pytest.mark.only("postgres", "external", reason="the stand-in passes SQL on as it is")
def test_names_with_control_characters_are_streamed_and_copied(
    db: Database, pipeline: Pipeline
) -> None:
    table, column = 'A\n"b\\\x1b[2J', "v\r"
    db.create_table(quote(table), f"id int PRIMARY KEY, {quote(column)} text", full=False)
    db.insert(1, table=quote(table))
    pipeline.configure(
        {
            "snapshot.mode": "Initial",
            "tables.replicaIdentity": "SetFull",
            "kafka.topic": pipeline.topic(),
        }
    )
    pipeline.run_once()
    db.insert(2, table=quote(table))
    pipeline.run_once()
    assert [(record.value["table"], record.row) for record in pipeline.records()] == [
        (table, {"id": id_, column: None}) for id_ in "12"
    ]


@pytest.mark.only("postgres", "external", reason="the stand-in passes SQL on as it is")
def test_the_fix_for_a_name_with_control_characters_works(db: Database, pipeline: Pipeline) -> None:
    db.create_table(quote("a\nb\x1b[1m"), full=False)
    pipeline.configure({"kafka.topic": pipeline.topic()})
    failed = [item for item in check(pipeline) if item["outcome"] == "failed"]
    (fix,) = (fix["text"] for fix in fixes_of(failed, "sql") if "REPLICA IDENTITY" in fix["text"])
    assert fix.isprintable()
    db.execute(fix)
    assert reasons(check(pipeline)) == {}

"""`check` finds all that is wrong with a database at once, and what it prints fixes it."""

from collections.abc import Callable
from dataclasses import replace

import pytest

from harness.database import Database
from harness.fixes import assert_printed, carry_out, check, fixes_of, reasons, setup_requests
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.source import PostgresSource, Source, StandInSource
from harness.source_plugins import needs_plugin

OWN_SERVER = pytest.mark.only("postgres", reason="it changes the server's settings")


def assert_streams(pipeline: Pipeline) -> None:
    assert not reasons(check(pipeline))
    pipeline.run_once()
    pipeline.database.insert(7)
    pipeline.run_once()
    assert pipeline.ids()[-1] == 7


def test_a_ready_pipeline_passes_and_nothing_is_made(db: Database, pipeline: Pipeline) -> None:
    db.create_table(full=False)
    pipeline.configure({"tables.replicaIdentity": "SetFull"})
    pipeline.use_plain_names()
    pipeline.state_dir.rmdir()
    worker = pipeline.spawn(command="check")
    worker.succeeds()
    assert "\nReady: 0 failed" in worker.output
    assert pipeline.topic() in worker.output
    assert (db.slots(), db.publications(), db.replica_identity("t")) == ([], [], "d")
    assert not [topic for topic in pipeline.kafka.topics() if pipeline.name in topic]
    assert not pipeline.state_dir.exists()


@ANY_DIALECT
def test_a_running_worker_is_not_disturbed(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    worker = pipeline.start()
    db.insert(1)
    pipeline.catch_up()
    checks = check(pipeline)
    passed = {item["subject"] for item in checks if item["outcome"] == "ok"}
    assert {"checkpoint", "slot", f"topic {pipeline.topic()}"} <= passed, checks
    db.insert(2)
    worker.wait_for("the second row", lambda: pipeline.ids() == [1, 2])
    assert worker.connects == 1


@ANY_DIALECT
def test_every_lack_is_found_at_once_and_fixed(
    source: Source, db: Database, pipeline: Pipeline
) -> None:
    owner = source.create_role("").user
    db.execute('CREATE SCHEMA "订 单"', f'GRANT USAGE ON SCHEMA "订 单" TO {owner}')
    odd = '"订 单"."it\'s ""odd"""'
    for table in ("t", odd):
        db.create_table(table, full=False)
        db.execute(f"ALTER TABLE {table} OWNER TO {owner}")
    db.create_table("keyless", "v text")
    db.execute(f"ALTER TABLE keyless OWNER TO {owner}")
    pipeline.connect_to(source.create_role(""))
    pipeline.configure({"tables.include": ["*.*", "public.tt"], "snapshot.mode": "Initial"})

    checks = check(pipeline)
    assert reasons(checks) == {
        "replication login": "PermissionDenied",
        "pattern public.tt": "NoTableMatches",
        "table public.t": "TableRefused",
        f"table {odd}": "TableRefused",
        "rights": "PermissionDenied",
        **{f"reading {name}": "TableUnreadable" for name in ("public.t", "public.keyless", odd)},
    }
    assert reasons(checks, "warning")["key of public.keyless"] == "TableWithoutKey"
    printed = pipeline.spawn(command="check")
    assert printed.wait() == 1
    assert_printed(fixes_of(checks), printed.output)

    carry_out(fixes_of(item for item in checks if item["outcome"] == "failed"), pipeline)
    pipeline.configure({"tables.include": ["*.*"]})
    assert_streams(pipeline)


@ANY_DIALECT
def test_an_owners_role_is_never_asked_for(
    source: Source, db: Database, pipeline: Pipeline
) -> None:
    db.create_table(full=False)
    pipeline.connect_to(source.create_role())
    pipeline.configure({"tables.replicaIdentity": "SetFull"})
    fixes = fixes_of(item for item in check(pipeline) if item["outcome"] == "failed")
    assert not [fix for fix in fixes if fix["text"].startswith('GRANT "')]
    carry_out(fixes, pipeline)
    assert_streams(pipeline)


@ANY_DIALECT
def test_what_a_dba_manages_is_listed_in_order(db: Database, pipeline: Pipeline) -> None:
    db.create_table(full=False)
    db.create_table("keyless", "v text", full=False)
    pipeline.configure({"tables.replicaIdentity": "SetFull"})
    pipeline.configure({"source.publication.manage": False, "source.slot.manage": False})
    *publish, make_slot = fixes_of(item for item in check(pipeline) if item["outcome"] == "failed")
    assert "pg_create_logical_replication_slot" in make_slot["text"]
    for fix in publish:
        carry_out([fix], pipeline)
        db.execute("UPDATE keyless SET v = 'the application goes on'")
    db.await_older_transactions()
    carry_out([make_slot], pipeline)
    assert_streams(pipeline)


@OWN_SERVER
def test_server_settings(
    make_source: Callable[..., PostgresSource], make_pipeline: Callable[[Database], Pipeline]
) -> None:
    source = make_source(
        *("wal_level=replica", "max_replication_slots=0", "max_wal_senders=0"),
        *("synchronous_standby_names=FIRST 1 (*)", "synchronous_commit=local"),
    )
    db = source.create_database()
    db.create_table()
    pipeline = make_pipeline(db)
    pipeline.connect_to(source.endpoint)
    checks = check(pipeline)
    assert reasons(checks) == {
        "wal_level": "WalLevelNotLogical",
        "synchronous standbys": "SynchronousStandby",
        "WAL senders": "NoFreeSender",
        "free slots": "NoFreeSlot",
    }
    for fix in fixes_of(checks):
        db.execute(fix["text"].replace("<STANDBY NAMES>", "standby1"))
    with source.server.stopped():
        pass
    db.reconnect()
    assert db.value("SHOW synchronous_standby_names") == "FIRST 1 (standby1)"
    assert_streams(pipeline)


@OWN_SERVER
def test_the_pg_hba_line_admits_the_role(
    make_source: Callable[..., PostgresSource], make_pipeline: Callable[[Database], Pipeline]
) -> None:
    source = make_source()
    db = source.create_database("replication")  # As a bare word it would mean something else.
    role = source.create_role("SUPERUSER")
    source.shut_out(role)
    pipeline = make_pipeline(db)
    pipeline.connect_to(role)
    checks = check(pipeline)
    assert reasons(checks) == {"login": "HostNotAllowed"}
    assert any(item["subject"] == "transactions" for item in checks), "Kafka is tested all the same"
    lines = [fix["text"] for fix in fixes_of(checks, "pg_hba")]
    if db.is_postgres_before(14):  # Its refusal reads like that of openGauss.
        lines = lines[lines.index("# Or, on PostgreSQL:") :]
    source.admit(lines)
    db.create_table()
    assert not reasons(check(pipeline))


@pytest.mark.only("standin", reason="it needs a server with an HA port")
def test_the_replication_port(source: StandInSource, db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.connect_to(replace(source.endpoint, replication_port=None))
    checks = check(pipeline)
    assert reasons(checks) == {"replication login": "WrongPort"}
    assert [fix["text"] for fix in fixes_of(checks)] == [
        f"source.replicationPort: {source.endpoint.port + 1}"
    ]


@ANY_DIALECT
def test_rules_are_held_against_the_columns(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure({"tables.rules": [{"match": "public.t", "dropColumns": ["secret"]}]})
    assert reasons(check(pipeline)) == {"key of public.t": "RuleMismatch"}


@ANY_DIALECT
def test_a_lost_slot(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.run_once()
    name = db.slot().name
    db.drop_slots()
    assert not reasons(check(pipeline))
    pipeline.configure({"source.slot.onLoss": "Stop"})
    assert reasons(check(pipeline)) == {"checkpoint": "SlotLost"}
    db.insert(1)
    db.create_slot(name)
    assert reasons(check(pipeline)) == {"checkpoint": "SlotLost"}, "the new slot is ahead"
    pipeline.configure({"source.slot.onLoss": "Resync"})
    assert not reasons(check(pipeline))
    pipeline.configure({"source.slot.name": "another"})
    assert reasons(check(pipeline)) == {"checkpoint": "SourceChanged"}


@ANY_DIALECT
def test_a_slot_without_its_publication(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.create_slot(db.name)
    pipeline.configure({"source.slot.name": db.name})
    assert reasons(check(pipeline)) == {"publication": "PublicationMissing"}


@ANY_DIALECT
def test_tables_that_are_streamed_without_a_publication(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    plugin = "mppdb_decoding" if db.is_opengauss else "wal2json"
    needs_plugin(db, plugin)
    pipeline.configure({"source.plugin": plugin, "tables.onNew": "Report"})
    pipeline.run_once()
    assert "key of public.t" in [item["subject"] for item in check(pipeline)]


@ANY_DIALECT
def test_properties_that_the_producer_refuses(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    pipeline.configure(
        {"kafka.delivery": "ExactlyOnce", "kafka.properties": {"linger.ms": "900000"}}
    )
    assert reasons(check(pipeline)) == {"kafka.properties": "InvalidKafkaSetting"}


@ANY_DIALECT
def test_a_setup_script_never_makes_updates_fail(db: Database, pipeline: Pipeline) -> None:
    db.create_table(full=False)
    db.create_table("keyless", "v text", full=False)
    pipeline.configure({"source.publication.manage": False, "tables.replicaIdentity": "KeyOnly"})
    *_, create, fill = fixes_of(setup_requests(pipeline, "--cluster-name", "prod"), "sql")
    carry_out([create, fill, fill], pipeline)
    db.execute("UPDATE keyless SET v = 'the application goes on'")
    assert [db.replica_identity(table) for table in ("t", "keyless")] == ["d", "f"]
    assert db.publications()[0].startswith("vastcdc_prod_tests_")


def test_a_wrong_password_is_not_shown(source: Source, pipeline: Pipeline) -> None:
    pipeline.connect_to(replace(source.create_role(), password="not-the-password"))
    assert reasons(check(pipeline)) == {"login": "LoginRejected"}
    assert "not-the-password" not in pipeline.workers[-1].output + pipeline.workers[-1].log


@ANY_DIALECT
def test_the_setup_script_has_the_topic_of_a_wider_rule(pipeline: Pipeline) -> None:
    pipeline.configure({"tables.rules": [{"match": "*.users", "topic": "people"}]})
    assert any(
        f["text"].endswith("--topic people") for f in fixes_of(setup_requests(pipeline), "kafka")
    )

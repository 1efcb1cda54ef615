"""`vastcdc status`: why is it behind?"""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import pytest
import yaml

from harness.copies import fill
from harness.database import Database
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT
from harness.monitoring import ON_LOOPBACK, Port
from harness.pipeline import NAMESPACE, Pipeline
from harness.source import PostgresSource, Source
from harness.subscriptions import partner, records_of
from harness.support import NEEDS_ATTENTION, STATE_UNKNOWN, reload, run, status, status_when
from harness.wait import wait_for

pytestmark = ANY_DIALECT


def transaction_in(summary: Any, xid: object) -> Any:
    """A shared server can have those of other tests too."""
    return next((one for one in summary["transactions"] if one["id"] == str(xid)), {})


def test_it_follows_a_worker_through_its_life(db: Database, pipeline: Pipeline) -> None:
    assert (
        "Stopped. No worker runs. There is no report."
        in run(pipeline, "status", exits_with=1).output
    )
    assert (db.slots(), list(pipeline.state_dir.iterdir())) == ([], []), "it makes nothing"

    worker = pipeline.start()
    pipeline.catch_up()
    db.insert(4)
    summary = status_when(pipeline, "the row", lambda s: s.get("rows") == 4 and "lastCommitAt" in s)
    assert (summary["pipeline"], summary["pid"]) == (f"{NAMESPACE}/{pipeline.name}", worker.pid)
    assert (summary["state"], summary["reportIsCurrent"]) == ("Streaming", True)
    assert summary["problems"] == summary["delays"] == summary["unknown"] == []
    text = run(pipeline, "status").output
    for line in ("State +Streaming", r"Lag +\d+ s, .*B", "Retained WAL +.*B", r"Position +\w+/\w+"):
        assert re.search(f"^{line}$", text, re.MULTILINE), text

    reload(pipeline, {"checkpoint.interval": "300ms"})
    pipeline.configure({"checkpoint.interval": "400ms"})
    status_when(pipeline, "the reload", lambda s: s["state"] == "Streaming")
    assert "SIGHUP reloads it" in run(pipeline, "status", exits_with=NEEDS_ATTENTION).output

    worker.kill()
    db.wait_until_slots_are_free()
    db.execute("INSERT INTO t SELECT g, 1, 'v' FROM generate_series(10, 5000) g")
    summary = status(pipeline)
    assert (summary["state"], summary["reportIsCurrent"]) == ("Stopped", False)
    assert summary["message"].endswith("said Streaming.")
    assert summary["retainedWalBytes"] >= summary["lagBytes"] > 200_000
    assert "lagSeconds" not in summary

    db.drop_slots()
    assert re.search("^Problem +SlotLost: ", run(pipeline, "status", exits_with=1).output, re.M)
    run(pipeline, "drop")
    assert not list(pipeline.state_dir.glob("*.report*"))


def test_it_says_what_it_cannot_know(db: Database, source: Source, pipeline: Pipeline) -> None:
    worker = pipeline.start()
    pipeline.catch_up()
    status_when(pipeline, "the lag", lambda s: s["state"] == "Streaming" and "pid" in s)
    (pipeline.folder / "secrets/db/password").unlink()
    assert re.search("^Not known +The database: Secret", run(pipeline, "status").output, re.M)

    pipeline.connect_to(source.endpoint)
    pipeline.state_dir = pipeline.folder / "elsewhere"
    assert "A worker reads the log" in run(pipeline, "status", exits_with=STATE_UNKNOWN).output
    assert worker.connects == 1


def test_it_reads_the_status_that_kubectl_prints(pipeline: Pipeline) -> None:
    resource = yaml.safe_load(pipeline.file.read_text())
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    resource["status"] = {
        "worker": {"state": "Streaming", "reportedAt": now, "lagSeconds": 7200},
        "subscriptions": [{"name": "a", "state": "Stalled"}],
    }
    pipeline.file.write_text(yaml.safe_dump(resource))
    text = run(pipeline, "status", exits_with=NEEDS_ATTENTION).output
    assert re.search("^Problem +The subscription a is stalled.\nLag +2 h 0 min$", text, re.M)


def test_the_error_that_ended_a_worker_is_kept(db: Database, pipeline: Pipeline) -> None:
    pipeline.configure({"kafka.maxMessageBytes": 4000})
    pipeline.run_once()
    db.execute("INSERT INTO t VALUES (4, 1, repeat('secret', 1000))")
    pipeline.spawn().fails_with("RecordTooLarge")
    db.wait_until_slots_are_free()
    text = run(pipeline, "status", exits_with=1).output
    assert re.search(r"^State +Stopped\..* said Stalled\.$", text, re.MULTILINE)
    assert re.search(r"^Last error +\S+ RecordTooLarge: ", text, re.MULTILINE)
    assert "secret" not in text


def test_an_old_transaction_is_named(db: Database, source: Source, pipeline: Pipeline) -> None:
    with db.another_session() as application:
        application.execute("BEGIN", "INSERT INTO t VALUES (4, 1, 'private')")
        xid = application.value("SELECT txid_current()")
        summary = status_when(pipeline, "its age", lambda s: transaction_in(s, xid))
        named = transaction_in(summary, xid)
        assert named.pop("ageSeconds") >= 1
        assert named == {
            "id": str(xid),
            "state": "Open",
            "session": str(application.value("SELECT pg_backend_pid()")),
            "user": source.endpoint.user,
            "database": db.name,
        }
        text = run(pipeline, "status", exits_with=1).output
        assert re.search(rf"^Transaction +{xid} is open, age \d+ s, session ", text, re.MULTILINE)
        assert "private" not in text

        pipeline.connect_to(source.create_role())
        summary = status(pipeline)
        assert transaction_in(summary, xid).keys() & {"id", "ageSeconds"} == {"id"}
        (grant,) = re.findall(r"transactions: (.*) would show it", "\n".join(summary["unknown"]))
        db.execute(grant)
        assert transaction_in(status(pipeline), xid)["ageSeconds"] >= 1
        application.execute("ROLLBACK")
    assert not transaction_in(status(pipeline), xid)


def test_a_prepared_transaction_is_named(
    target: str, source: Source, pipeline: Pipeline, make_source: Callable[..., PostgresSource]
) -> None:
    if target != "external":
        source = make_source("max_prepared_transactions=1")
    db = source.create_database()
    if db.value("SHOW max_prepared_transactions") == "0":
        pytest.skip("the server prepares no transactions")
    pipeline.connect_to(source.endpoint)
    pipeline.configure({"source.database": db.name})
    db.create_table()
    db.execute("BEGIN", "INSERT INTO t VALUES (1, 'v')")
    xid = db.value("SELECT txid_current()")
    db.execute(f"PREPARE TRANSACTION '{db.name}'")
    try:
        summary = status_when(pipeline, "its age", lambda s: transaction_in(s, xid))
    finally:
        db.execute(f"ROLLBACK PREPARED '{db.name}'")
    (named,) = [one for one in summary["transactions"] if one["id"] == str(xid)]
    assert (named["state"], named["preparedAs"]) == ("Prepared", db.name)


def test_a_large_transaction_is_named(
    db: Database, pipeline: Pipeline, kafka_relay: KafkaRelay
) -> None:
    shows_files = db.rows("SELECT 1 FROM pg_proc WHERE proname = 'pg_ls_replslotdir'")
    if shows_files:
        db.execute(f"ALTER DATABASE {db.name} SET logical_decoding_work_mem = '64kB'")
    pipeline.configure({"kafka.properties": {"queue.buffering.max.messages": 11_000}})
    pipeline.start()
    pipeline.catch_up()

    def status_amid_writes(application: Database) -> str:
        def ends_after_a_write() -> bool:
            application.execute("UPDATE t SET v = 'w' WHERE id < 500")
            return not process.running

        process = pipeline.spawn(command="status")
        wait_for("status to exit", ends_after_a_write)
        return process.output

    with db.another_session() as application:
        application.execute("BEGIN", "INSERT INTO t SELECT generate_series(10, 15000)")
        xid = application.value("SELECT txid_current()")
        if shows_files:
            summary = status_when(
                pipeline, "its size", lambda s: transaction_in(s, xid).get("decodedBytes", 0) > 1e5
            )
            assert transaction_in(summary, xid)["state"] == "Open"
            wait_for(
                "the server's decoding", lambda: "is decoding" in status_amid_writes(application)
            )
        with kafka_relay.trap("Produce", containing=pipeline.topic().encode()):
            application.execute("COMMIT")
            sending = re.compile(r"sending a large transaction .*: 11\d\d\d rows so far")
            status_when(pipeline, "the delay", lambda s: sending.search(str(s["delays"])))
    pipeline.catch_up()
    status_when(pipeline, "its end", lambda s: not s["delays"] and not transaction_in(s, xid))


def test_copies_and_diverged_tables(db: Database, pipeline: Pipeline) -> None:
    pipeline.configure({"snapshot.repair": []})
    pipeline.run_once()
    db.execute("ALTER TABLE t ADD c int DEFAULT 7")
    db.create_table("big")
    fill(db, 20_000, "big")
    db.reconnect()  # Inserts that a session reports after ANALYZE are counted twice.
    db.execute("ANALYZE big")
    pipeline.configure({"snapshot.maxRowsPerSecond": 50})
    worker = pipeline.start()
    worker.wait_for_log("NotRepaired: public.t")
    summary = status_when(
        pipeline,
        "the copy alone",
        lambda s: (
            s.get("snapshot", {}).get("tablesLeft") == 1
            and s["snapshot"].get("table") == "public.big"
        ),
    )
    diverged = {table["table"]: table["reason"] for table in summary["divergedTables"]}
    assert diverged == {"public.t": "NotRepaired", "public.big": "Copying"}
    text = run(pipeline, "status", exits_with=NEEDS_ATTENTION).output
    assert re.search(r"^Copy +tables left: 1, \d+ of about 2000\d rows.*public.big$", text, re.M)
    assert re.search(r"^Diverged +public.t NotRepaired: \S", text, re.MULTILINE)
    worker.stop()
    assert status(pipeline)["snapshot"] == {"tablesLeft": 1}


def test_each_subscription_is_reported_and_measured(db: Database, pipeline: Pipeline) -> None:
    lost = partner("lost", 3, timeZone="Mars/Olympus")
    subscriptions = [partner("a", 1), partner("b", 2), partner("idle", 2, paused=True), lost]
    pipeline.configure({"subscriptions": subscriptions, "onBadRow": "DeadLetter"})
    pipeline.configure({"kafka.maxMessageBytes": 4000})
    port = Port(pipeline.start(ON_LOOPBACK))
    pipeline.catch_up()
    db.execute("INSERT INTO t VALUES (4, 1, 'v'), (5, 1, repeat('x', 5000))")
    pipeline.catch_up()

    def rows_of(summary: Any) -> list[tuple[Any, ...]]:
        fields = ("name", "state", "tables", "tablesLeft", "rows", "deadLetters")
        return [tuple(one[field] for field in fields) for one in summary.get("subscriptions", [])]

    expected = [
        ("default", "Streaming", 1, 0, 5, 1),
        ("a", "Streaming", 1, 0, 3, 1),
        ("b", "Streaming", 1, 0, 1, 0),
        ("idle", "Paused", 0, 0, 0, 0),
        ("lost", "Suspended", 0, 0, 0, 0),
    ]
    summary = status_when(pipeline, "the subscriptions", lambda s: rows_of(s) == expected)
    assert summary["subscriptions"][-1]["error"]["reason"] == "UnknownTimeZone"
    assert summary["problems"] == ["The subscription lost is suspended."]
    text = run(pipeline, "status", exits_with=NEEDS_ATTENTION).output
    assert re.search(r"^a +Streaming +1 +0 +0 +3 +1$", text, re.MULTILINE)
    assert re.search(r"^lost +Suspended .*\n +\S+ UnknownTimeZone: ", text, re.MULTILINE)

    def metric(name: str, subscription: str, labels: str = "") -> float | None:
        return port.value(f"vastcdc_subscription_{name}", f'{labels}subscription="{subscription}"')

    for name, state, _, _, rows, letters in expected:
        assert metric("state", name, f'state="{state}",') == 1
        assert metric("state", name, 'state="Starting",') == 0
        assert (metric("rows_total", name), metric("dead_letters_total", name)) == (rows, letters)
        assert metric("diverged_tables", name) == (0 if state == "Streaming" else None)
    (record,) = records_of(pipeline, "b")
    content = len(record.raw_key or b"") + len(record.raw_value or b"")
    assert content <= (metric("bytes_total", "b") or 0) < content + 200
    each = [metric("bytes_total", name) or 0 for name, *_ in expected]
    assert sum(each) == port.value("vastcdc_bytes_total")

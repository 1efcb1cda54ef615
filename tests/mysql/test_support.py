"""`status`, `tail` and SIGHUP, with a binlog as the source."""

from harness.mysql import MysqlDatabase, MysqlPipeline
from harness.support import brief, reload, run, status, status_when, tail


def test_the_three_questions(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    worker = copied.start()
    reload(copied, {"subscriptions": [{"name": "a", "kafka": {"format": "debezium"}}]})
    copied.catch_up()
    with db.another_session() as application:
        application.execute("BEGIN", "UPDATE t SET v = 'new' WHERE id > 1")
        summary = status_when(copied, "the transaction", lambda s: s["transactions"])
        (named,) = summary["transactions"]
        assert 1 <= named["ageSeconds"] < 900, "whatever the server's time zone"
        assert (named["state"], named["rows"], named["database"]) == ("Open", 2, db.name)
        assert named["session"] == str(application.value("SELECT connection_id()"))
        assert summary["unknown"] == summary["problems"] == []
        assert "retainedWalBytes" not in summary
        application.execute("COMMIT")
    copied.catch_up()
    assert "Streaming" in run(copied, "status").output
    assert worker.connects == 2, "reading the binlog's position does not disturb the worker"

    for name in ("default", "a"):
        changes = tail(copied, "--subscription", name, "--table", f"{db.name}.t", "--key", "2")
        assert brief(changes) == ["INSERT 2", "UPDATE 2"]
        assert (changes[1]["before"]["v"], changes[1]["after"]["v"]) == ("v2", "new")
        assert changes[1]["committedAt"] <= changes[1]["sentAt"]

    worker.stop()
    db.execute("FLUSH BINARY LOGS", "INSERT INTO t VALUES (4, repeat('x', 50000))")
    summary = status_when(copied, "the lock's release", lambda s: s["state"] == "Stopped")
    assert 50_000 < summary["lagBytes"] < 60_000
    db.purge_binlog()
    assert status(copied)["problems"][0].startswith("SlotLost: ")

"""`vastcdc tail`: did the partner get that row, and when?"""

import re
from datetime import UTC, datetime, timedelta

import pytest
from confluent_kafka import Producer

from harness.database import Database
from harness.kafka_relay import KafkaRelay
from harness.marks import ANY_DIALECT, AT_LEAST_ONCE
from harness.pipeline import Pipeline
from harness.subscriptions import partner
from harness.support import NO_MATCH, brief, changes_in, run, tail
from harness.tampering import expire, write_foreign
from harness.wait import PATIENCE, wait_for

pytestmark = ANY_DIALECT

COPY = ["INSERT 1", "INSERT 2", "INSERT 3"]
FORMATS: dict[str, dict[str, object]] = {
    "flat": {},
    "protobuf": {"canal": {"flatMessage": False}},
    "batched": {"canal": {"rowsPerMessage": 9, "nullKey": True, "partition": 0}},
    "packets": {"canal": {"rowsPerMessage": 9, "flatMessage": False, "partition": 0}},
    "debezium": {"format": "debezium"},
    "schemas": {"format": "debezium", "debezium": {"schemas": True}},
    "wal2json": {"format": "wal2json", "wal2json": {"includeTimestamp": True}},
    "whole": {
        "format": "wal2json",
        "wal2json": {"formatVersion": 1, "includeTimestamp": True},
        "topic": "{namespace}.{pipeline}.whole",
        "partitions": 1,
    },
}


def clock_of(db: Database) -> datetime:
    seconds = db.value("SELECT date_part('epoch', clock_timestamp())")
    return datetime.fromtimestamp(float(seconds), UTC)


def test_each_format_is_read_back(db: Database, pipeline: Pipeline) -> None:
    subscriptions = [{"name": name, "kafka": kafka} for name, kafka in FORMATS.items()]
    pipeline.configure({"subscriptions": subscriptions, "defaultSubscription": False})
    pipeline.run_once()
    earliest = clock_of(db).replace(microsecond=0)  # Canal's times are whole seconds.
    db.execute(
        """INSERT INTO t VALUES (4, 1, 'it''s "四"'), (5, 1, NULL)""",
        "UPDATE t SET v = 'new' WHERE id = 4",
        "DELETE FROM t WHERE id = 4",
    )
    latest = clock_of(db)
    pipeline.run_once()

    everything = tail(pipeline, "--since", "1h")
    for name in FORMATS:
        changes = [change for change in everything if change["subscription"] == name]
        assert sorted(brief(changes[:3])) == COPY, name
        assert brief(changes[3:]) == ["INSERT 4", "INSERT 5", "UPDATE 4", "DELETE 4"], name
        assert {(c["schema"], c["table"]) for c in changes} == {("public", "t")}, name
        assert {(c["snapshot"], c["committedAt"]) for c in changes[:3]} == {(True, None)}, name
        inserted, null, updated, deleted = changes[3:]
        assert inserted["after"]["v"] == updated["before"]["v"] == 'it\'s "四"', name
        assert updated["after"]["v"] == deleted["before"]["v"] == "new", name
        assert (null["after"]["v"], null["before"], deleted["after"]) == (None, None, None), name
        records = {(r.partition, r.offset): r for r in pipeline.kafka.read(inserted["topic"])}
        for change in changes[3:]:
            assert earliest <= datetime.fromisoformat(change["committedAt"]) <= latest, name
            assert records[change["partition"], change["offset"]].position == change["position"]
        assert tail(pipeline, "--subscription", name, "--key", "4") == [inserted, updated, deleted]


def test_a_line_has_the_time_the_change_and_its_place(db: Database, pipeline: Pipeline) -> None:
    plain = {"name": "plain", "kafka": {"format": "wal2json"}}
    pipeline.configure({"subscriptions": [plain], "kafka.canal.partition": 0})
    pipeline.run_once()
    db.execute("UPDATE t SET id = 9, v = 'a' || chr(10) || chr(27) || '[2J' WHERE id = 2")
    pipeline.run_once()
    last = pipeline.records()[-1]
    time = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"
    output = run(pipeline, "tail", "--subscription", "default", "-n", "1").output
    assert re.sub(time, "TIME", output) == (
        r'TIME default public.t UPDATE id="2"->"9" | tenant="2" v="v"->"a\n\u001b[2J"'
        f" | {last.topic} partition {last.partition} offset {last.offset} sent TIME\n"
    )
    untimed = run(pipeline, "tail", "--subscription", "plain", "--key", "9")
    assert "[time sent]" in untimed.output
    assert "without a commit time" in untimed.log


def test_the_options_narrow_it(db: Database, pipeline: Pipeline) -> None:
    db.create_table("lines", "shop int, code varchar(9), v text, PRIMARY KEY (shop, code)")
    pipeline.configure({"subscriptions": [partner("a", 1), partner("b", 2)]})
    pipeline.start()
    db.execute("INSERT INTO lines VALUES (7, 'x', 'v'), (7, 'y,z', 'w'), (8, 'x', 'v')")
    pipeline.catch_up()
    copied_by = datetime.now(UTC) + timedelta(milliseconds=1)
    wait_for("Kafka's next millisecond", lambda: datetime.now(UTC) > copied_by)
    db.execute("INSERT INTO t SELECT g, 2, 'v' FROM generate_series(100, 999) g")
    pipeline.catch_up()

    def of_default(*flags: str) -> list[str]:
        return brief(tail(pipeline, "--subscription", "default", *flags))

    assert sorted(c["subscription"] for c in tail(pipeline, "--key", "500")) == ["b", "default"]
    assert of_default() == [f"INSERT {n}" for n in range(990, 1000)]
    assert of_default("-n", "400") == [f"INSERT {n}" for n in range(600, 1000)]
    assert of_default("--since", copied_by.isoformat()) == [f"INSERT {n}" for n in range(100, 1000)]
    assert of_default("--table", "public.LI*") == ["INSERT 7 x", "INSERT 7 y,z", "INSERT 8 x"]
    assert of_default("--table", "lines", "--key", "7,x") == ["INSERT 7 x"]
    assert of_default("--key", "code=y,z") == of_default("--key", "v=w") == ["INSERT 7 y,z"]
    assert of_default("--key", "x", "--key", "shop=8") == ["INSERT 8 x"]
    withheld = run(pipeline, "tail", "--subscription", "a", "--key", "500", exits_with=NO_MATCH)
    assert (withheld.output, withheld.log) == ("", "No change matched. Topics read: 2.\n")


def test_a_key_is_typed_as_in_sql_whatever_debezium_makes_of_it(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table("days", "price numeric(9,2), at timestamp without time zone, PRIMARY KEY (price, at)")
    pipeline.configure({"kafka.format": "debezium", "kafka.debezium.schemas": True})
    pipeline.run_once()
    db.execute(
        "INSERT INTO days VALUES (-12.5, '2026-03-01 08:00:00'), (3, '2026-03-02 08:00:00')",
        "UPDATE t SET id = 9 WHERE id = 2",
    )
    pipeline.run_once()
    (found,) = tail(pipeline, "--key=-12.50,2026-03-01 08:00:00")
    assert found["key"] == {"price": "+x4=", "at": 1772352000000000}
    assert brief(tail(pipeline, "--key", "2")) == ["INSERT 2", "DELETE 2", "INSERT 9"]


def test_dead_letters_are_among_the_changes(db: Database, pipeline: Pipeline) -> None:
    pipeline.configure({"onBadRow": "DeadLetter", "kafka.maxMessageBytes": 4000})
    pipeline.configure({"subscriptions": [partner("a", 1), partner("b", 2)]})
    pipeline.run_once()
    db.execute("INSERT INTO t VALUES (4, 1, 'v'), (5, 1, repeat('x', 5000)), (6, 1, 'v')")
    pipeline.run_once()
    changes = tail(pipeline, "--subscription", "a", "--table", "t")
    assert brief(changes) == ["INSERT 1", "INSERT 4", "INSERT 5", "INSERT 6"]
    assert [c["deadLetter"]["reason"] for c in changes if c["deadLetter"]] == ["RecordTooLarge"]
    output = run(pipeline, "tail", "--subscription", "a", "--key", "5").output
    assert 'a public.t INSERT id="5" [dead letter: RecordTooLarge]' in output
    assert tail(pipeline, "--subscription", "b", "--key", "5") == []


def test_only_committed_records_are_shown(db: Database, pipeline: Pipeline) -> None:
    pipeline.configure({"kafka.topic": f"{pipeline.name}-{{table}}", "kafka.partitions": 1})
    pipeline.run_once()
    record = pipeline.kafka.read(f"{pipeline.name}-t")[0]
    settings = {"bootstrap.servers": pipeline.kafka.address, "transactional.id": pipeline.name}
    producer = Producer(settings)
    producer.init_transactions(PATIENCE)

    def write_again() -> None:
        producer.begin_transaction()
        for _ in range(100):
            producer.produce(record.topic, record.raw_value, headers=dict(record.headers))
        assert producer.flush(PATIENCE) == 0

    write_again()
    producer.abort_transaction(PATIENCE)
    write_again()
    assert brief(tail(pipeline)) == COPY, "it does not wait for the open transaction"
    producer.abort_transaction(PATIENCE)
    # Without the stored state, only its records tell whose topic that is.
    db.wait_until_slots_are_free()
    run(pipeline, "drop")
    assert brief(tail(pipeline)) == COPY


def test_it_follows_changes_and_new_tables(db: Database, pipeline: Pipeline) -> None:
    pipeline.start()
    pipeline.catch_up()
    process = pipeline.spawn("--follow", "--json", "-n", "1", command="tail")
    process.wait_for("the latest change", lambda: changes_in(process))
    db.insert(4)
    process.wait_for("the insert", lambda: len(changes_in(process)) > 1)
    db.create_table("later")
    db.insert(5, table="later")
    process.wait_for("the new table", lambda: len(changes_in(process)) > 2)
    assert brief(changes_in(process)) == ["INSERT 3", "INSERT 4", "INSERT 5"]
    write_foreign(pipeline, b"damaged", pipeline.records()[0].headers)
    process.wait_for_log("Records in no known format were left out: 1.")

    pipeline.launcher = ["bash", "-c", 'set -o pipefail; "$@" | head -n 1', "bash"]
    assert run(pipeline, "tail", "--follow").output.count("\n") == 1, "it ends with its reader"


@AT_LEAST_ONCE
def test_the_manifest_and_kafka_are_enough(db: Database, pipeline: Pipeline) -> None:
    """As on the machine of someone who has neither the checkpoint nor the database's password."""
    db.create_table("订单")
    db.insert(7, table="订单")
    own = partner("a", 1, kafka={"topic": f"{{table}}.{pipeline.name}", "format": "debezium"})
    pipeline.configure({"subscriptions": [own]})
    pipeline.run_once()
    pipeline.kafka.create_topic(f"theirs.{pipeline.name}")
    pipeline.kafka.write(f"theirs.{pipeline.name}", [("1", "{}")])
    pipeline.checkpoint_file.unlink()
    (pipeline.folder / "secrets/db/password").unlink()
    assert sorted(brief(tail(pipeline, "--subscription", "a"))) == ["INSERT 1", "INSERT 7"]
    assert f"were left out: theirs.{pipeline.name}." in pipeline.workers[-1].log


def test_it_says_what_it_could_not_look_at(db: Database, pipeline: Pipeline) -> None:
    db.create_table("u")
    pipeline.run_once()
    expire(pipeline)
    write_foreign(pipeline, b"{}")
    pipeline.kafka.delete_topic(pipeline.topic("u"))
    assert run(pipeline, "tail", "--key", "1", exits_with=NO_MATCH).log.splitlines()[:4] == [
        "No change matched. Topics read: 1.",
        f"Older records have expired from {pipeline.topic()}.",
        f"Topics that do not exist, or that this login may not see: {pipeline.topic('u')}.",
        "Records of other writers were left out: 1.",
    ]


def test_a_wrong_option_is_explained(pipeline: Pipeline) -> None:
    for option, value, remedy in [
        ("--since", "yesterday", "such as 90s"),
        ("--since", "2026-03-01T09:00", "with its offset"),
        ("--table", "a.b.c", "schema.table"),
        ("--subscription", "nobody", "UnknownSubscription"),
    ]:
        assert remedy in run(pipeline, "tail", option, value, exits_with=2).log


@pytest.mark.slow
def test_a_kafka_that_is_away_is_no_empty_answer(
    pipeline: Pipeline, kafka_relay: KafkaRelay
) -> None:
    with kafka_relay.stalled():
        pipeline.spawn(command="tail").fails_with("KafkaUnreachable")
        assert "No change matched" not in pipeline.workers[-1].log

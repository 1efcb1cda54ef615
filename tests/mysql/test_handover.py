"""A pipeline moves from one database to another, and its consumers do not notice."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
import yaml
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from harness.canal import Canal, take_over
from harness.copies import verify
from harness.database import Database
from harness.kafka import Kafka
from harness.marks import ANY_DIALECT, BOTH_DELIVERIES
from harness.mysql import IS_MARIADB, PASSWORD, MysqlDatabase, MysqlPipeline
from harness.pipeline import KafkaPipeline, Pipeline
from harness.registry import Registry
from harness.servers import MysqlServer
from harness.source import Source
from harness.wait import wait_for

Fields = dict[str, Any]

PARTITIONS = 3
MYSQL_ORDERS = """OrderId int PRIMARY KEY, Qty smallint unsigned, Total decimal(12,2),
    State enum('new','paid'), Note varchar(50), Paid tinyint(1), Made datetime(3)"""
POSTGRES_ORDERS = """orderid int PRIMARY KEY, qty int, total numeric(12,2),
    state varchar(10), note text, paid boolean, made timestamp(3) without time zone"""
ORDER = "({}, 2, 12.25, 'new', '张三', false, '2024-03-01 16:00:00.120')"


class Listener:
    """One consumer, which keeps its connection and its place from the first record to the last."""

    def __init__(self, kafka: Kafka, topic: str) -> None:
        kafka.create_topic(topic, PARTITIONS)
        settings = {"group.id": "unused", "isolation.level": "read_committed"}
        self._consumer = Consumer(settings | {"bootstrap.servers": kafka.address})
        self._consumer.assign(
            [TopicPartition(topic, number, OFFSET_BEGINNING) for number in range(PARTITIONS)]
        )

    def take(self, count: int) -> list[tuple[int, bytes | None, Any]]:
        """Partitions, keys and messages, without the fields that tell when they were made."""
        taken: list[Any] = []

        def has_all() -> bool:
            taken.extend(self._consumer.consume(100, 0.05))
            return len(taken) >= count

        wait_for(f"{count} records", has_all)
        timeless = dict.fromkeys(("es", "ts", "id", "gtid"))
        return [
            (message.partition(), message.key(), json.loads(message.value()) | timeless)
            for message in sorted(taken, key=lambda message: message.partition())
        ]

    def close(self) -> None:
        self._consumer.close()


def trade(database: MysqlDatabase | Database, table: str) -> int:
    """Makes the same changes each time, and leaves the rows as they were. Returns how many."""
    for id_ in range(1, 7):
        database.execute(
            f"INSERT INTO {table} VALUES {ORDER.format(id_)}",
            f"UPDATE {table} SET state = 'paid', paid = true, note = NULL WHERE orderid = {id_}",
            f"DELETE FROM {table} WHERE orderid = {id_}",
        )
    return 18


def stop_writes(database: MysqlDatabase | Database) -> None:
    if isinstance(database, MysqlDatabase):
        database.execute(f"SET GLOBAL {'read_only' if IS_MARIADB else 'super_read_only'} = ON")
    else:
        database.execute(f"ALTER DATABASE {database.name} SET default_transaction_read_only = on")


def fields_of(source: Source, database: Database, pipeline: KafkaPipeline) -> Fields:
    endpoint = source.endpoint
    return {
        "host": endpoint.host,
        "port": endpoint.port,
        "replicationPort": endpoint.replication_port or endpoint.port,
        "database": database.name,
        "user": endpoint.user,
        "password": pipeline.secret("next-password", endpoint.password),
        "tls": {"mode": endpoint.tls_mode},
        "resyncAfterDdl": False,  # Most tests do not copy the last rows to the next source.
    }


def request(pipeline: KafkaPipeline, id_: str = "move") -> None:
    pipeline.configure({"request": {"id": id_, "action": "Handover"}})


def check(pipeline: KafkaPipeline) -> dict[str, list[str]]:
    """The messages of what fails or warns, by subject."""
    command = pipeline.spawn("--json", command="check")
    command.wait()
    found: dict[str, list[str]] = {}
    for item in json.loads(command.output)["checks"]:
        if "reason" in item and item["subject"].startswith(("handover", "next source")):
            found.setdefault(item["subject"], []).append(item["message"])
    return found


def fix(pipeline: KafkaPipeline) -> None:
    command = pipeline.spawn("--fix-handover", command="check")
    command.succeeds()
    pipeline.spec = yaml.safe_load(command.output)["spec"]
    pipeline.configure({})


def compare(pipeline: KafkaPipeline) -> dict[str, list[Any]]:
    """The keys that `verify --next-source` finds in the pipeline's one table."""
    status, output = verify(pipeline, "--next-source", "--json")
    assert output, pipeline.workers[-1].log
    (table,) = json.loads(output)["tables"]
    assert (table["notCompared"], status) == (None, 0 if table["agrees"] else 1)
    kinds = ("missing", "extra", "differing")
    return {kind: table[kind]["keys"] for kind in kinds if table[kind]["count"]}


def sent(pipeline: KafkaPipeline) -> list[int]:
    """The ids of all that has been committed, in the order of the positions."""
    pipeline.run_once()
    return pipeline.ids()


@pytest.fixture(autouse=True)
def _writable_again(server: MysqlServer) -> Iterator[None]:
    yield
    with MysqlDatabase(server) as admin:
        admin.execute("SET GLOBAL read_only = OFF")


@pytest.fixture
def new(source: Source) -> Iterator[Database]:
    database = source.create_database()
    yield database
    source.admin.execute(f"ALTER DATABASE {database.name} RESET default_transaction_read_only")


@pytest.fixture
def moving(
    db: MysqlDatabase, source: Source, new: Database, copied: MysqlPipeline
) -> MysqlPipeline:
    """As `copied`, with a nextSource that has the same rows."""
    new.create_table()
    new.execute("INSERT INTO t VALUES (1, 'v1'), (2, 'v2'), (3, 'v3')")
    next_source = fields_of(source, new, copied) | {"schemas": {db.name: "public"}}
    copied.configure({"nextSource": next_source})
    fix(copied)
    return copied


@ANY_DIALECT
def test_from_canal_there_and_back_with_one_consumer(
    db: MysqlDatabase, source: Source, new: Database, pipeline: MysqlPipeline, kafka: Kafka
) -> None:
    residents = ", ".join(ORDER.format(id_) for id_ in (101, 102, 103))
    db.create_table("Orders", MYSQL_ORDERS)
    db.execute(f"INSERT INTO Orders VALUES {residents}")
    topic = f"{pipeline.name}-orders"
    with closing(Listener(kafka, topic)) as consumer:
        canal = Canal(pipeline.folder / "shop", db, kafka, topic)
        canal.configure(
            {
                "canal.mq.partitionHash": r".*\..*:$pk$",
                "canal.mq.partitionsNum": PARTITIONS,
                "canal.instance.filter.query.ddl": "true",
            }
        )
        count = trade(db, "Orders")
        canal.run_once()
        usual = consumer.take(count)
        assert len({partition for partition, _, _ in usual}) > 1

        count = trade(db, "Orders")
        take_over(pipeline, canal)
        worker = pipeline.start()
        assert consumer.take(count) == usual

        # The migration folds the names, changes some types, and damages a row.
        new.create_table("orders", POSTGRES_ORDERS)
        new.execute(
            f"INSERT INTO orders VALUES {residents}",
            "UPDATE orders SET note = '??' WHERE orderid = 102",
        )
        next_source = fields_of(source, new, pipeline) | {"schemas": {db.name: "public"}}
        pipeline.configure({"nextSource": next_source})
        name, kind = check(pipeline)[f'handover of {db.name}."Orders".State']
        assert "the name is State today, and would be state" in name
        assert "enum('new','paid')" in kind
        fix(pipeline)
        assert check(pipeline) == {}
        assert compare(pipeline) == {"differing": [{"OrderId": "102"}]}
        new.execute("UPDATE orders SET note = '张三' WHERE orderid = 102")
        assert compare(pipeline) == {}

        worker.stop()
        request(pipeline)
        worker = pipeline.start()
        worker.wait_for_log("HandoverWaiting")
        generation = pipeline.generation()
        assert consumer.take(trade(db, "Orders")) == usual
        stop_writes(db)
        count = trade(new, "orders")
        assert consumer.take(count) == usual
        assert pipeline.generation() > generation

        worker.stop()
        mysql = pipeline.spec["source"]
        pipeline.configure({"source": pipeline.spec["nextSource"], "nextSource": None})
        worker = pipeline.start()
        assert consumer.take(trade(new, "orders")) == usual

        worker.stop()
        db.execute("SET GLOBAL read_only = OFF")
        pipeline.configure({"nextSource": mysql})
        assert (check(pipeline), compare(pipeline)) == ({}, {})
        request(pipeline, "back")
        worker = pipeline.start()
        stop_writes(new)
        worker.wait_for_log("pg_terminate_backend")
        assert consumer.take(trade(new, "orders")) == usual  # This session can still write.
        new.reconnect()
        assert consumer.take(trade(db, "Orders")) == usual
        assert (new.slots(), new.publications()) == ([], [])

        worker.stop()
        pipeline.run_once()
        assert len(kafka.read(topic)) == 7 * len(usual)


@ANY_DIALECT
def test_verify_finds_rows_that_are_missing_or_extra(moving: MysqlPipeline, new: Database) -> None:
    new.execute("UPDATE t SET id = 4 WHERE id = 1")
    assert compare(moving) == {"missing": [{"id": "1"}], "extra": [{"id": "4"}]}
    assert "The next source differs" in verify(moving, "--next-source")[1]


@ANY_DIALECT
def test_avro_needs_the_registrys_leave_for_another_engine(
    db: MysqlDatabase, source: Source, new: Database, pipeline: MysqlPipeline, registry: Registry
) -> None:
    db.create_table()
    new.create_table()
    next_source = fields_of(source, new, pipeline) | {"schemas": {db.name: "public"}}
    pipeline.configure(registry.fields() | {"nextSource": next_source})
    fix(pipeline)
    pipeline.run_once()
    db.insert(1)
    pipeline.run_once()
    command = pipeline.spawn(command="check")
    command.succeeds()
    assert "compatibility of the value subjects to NONE" in " ".join(command.output.split())

    registry.allow_any_change(f"{pipeline.topic()}-value")
    request(pipeline)
    stop_writes(db)
    worker = pipeline.start()
    worker.wait_for_log("handed over")
    new.insert(2)
    worker.stop()
    pipeline.run_once()
    values = [registry.value(record) for record in pipeline.records()]
    seen = [(value["source"]["connector"], value["after"]["id"]) for value in values]
    assert seen == [("mysql", 1), ("postgresql", 2)]


@ANY_DIALECT
def test_a_refusal_stops_nothing_and_loses_nothing(
    db: MysqlDatabase, moving: MysqlPipeline, new: Database
) -> None:
    new.execute("ALTER TABLE t ADD surplus int")
    request(moving)
    worker = moving.start()
    worker.wait_for_log(f"HandoverRefused: {db.name}.t.surplus is only on the next source")
    db.insert(4)
    stop_writes(db)
    assert moving.ids() == [1, 2, 3, 4]
    assert moving.checkpoint()["progress"]["requestId"] == ""
    new.execute("ALTER TABLE t DROP surplus")
    new.insert(5)
    worker.wait_for_log("handed over")
    worker.stop()
    assert sent(moving) == [1, 2, 3, 4, 5]
    assert moving.checkpoint()["progress"]["requestId"] == "move"


@ANY_DIALECT
def test_each_kind_of_difference_is_listed(
    db: MysqlDatabase, moving: MysqlPipeline, new: Database
) -> None:
    for table in ("absent", "keyed", "turned", "typed"):
        db.create_table(table, "a int, b int NOT NULL, PRIMARY KEY (a, b)")
    moving.run_once()
    new.create_table("keyed", "a int, b int, PRIMARY KEY (b, a)")
    new.create_table("turned", "b int, a int, PRIMARY KEY (a, b)")
    new.create_table("typed", "a bigint, b int, PRIMARY KEY (a, b)")
    new.create_table("surplus")
    found = {subject.split(".", 1)[1]: " ".join(texts) for subject, texts in check(moving).items()}
    assert found["absent"].startswith("HandoverRefused")
    assert found["surplus"].startswith("HandoverRefused")
    assert "the partition, is (a, b) today, and would be (b, a)" in found["keyed"]
    assert found["turned"].startswith("MinorDifference")
    assert "would be bigint" in found["typed.a"]

    stop_writes(db)
    request(moving)
    moving.spawn("--exit-when-caught-up").fails_with("HandoverRefused")
    unfixable = moving.spawn("--fix-handover", command="check")
    assert (unfixable.wait(), "absent is not on the next source" in unfixable.log) == (1, True)
    moving.configure({"tables.exclude": [f"{db.name}.absent", f"{db.name}.surplus"]})
    fix(moving)
    assert "MinorDifference" in moving.run_once().log.partition("handed over")[0]


@ANY_DIALECT
def test_what_a_rule_hides_stays_hidden(
    db: MysqlDatabase, moving: MysqlPipeline, new: Database
) -> None:
    moving.configure({"tables.rules": [{"match": f"{db.name}.*", "maskColumns": {"v": "Redact"}}]})
    stop_writes(db)
    request(moving)
    moving.run_once()
    new.execute("INSERT INTO t VALUES (4, 'secret')")
    moving.run_once()
    assert moving.records()[-1].row == {"id": "4", "v": "***"}


@ANY_DIALECT
@BOTH_DELIVERIES
def test_a_kill_at_each_step(db: MysqlDatabase, moving: MysqlPipeline, new: Database) -> None:
    def kill_at(text: str) -> None:
        worker = moving.spawn()
        worker.wait_for_log(text)
        worker.kill()

    request(moving)
    kill_at("the stream will begin at")
    new.insert(10)
    db.insert(4)
    kill_at("HandoverWaiting")
    db.insert(5)
    stop_writes(db)
    kill_at("sending its last changes")
    new.insert(11)
    kill_at("streaming from")
    new.insert(12)
    kill_at("nextSource is in effect")
    ids = sent(moving)
    if moving.spec["kafka"]["delivery"] == "AtLeastOnce":
        ids = list(dict.fromkeys(ids))
    assert ids == [1, 2, 3, 4, 5, 10, 11, 12]


@ANY_DIALECT
def test_an_empty_table_is_not_copied(
    db: MysqlDatabase, moving: MysqlPipeline, new: Database
) -> None:
    db.create_table("idle", "id int PRIMARY KEY")
    new.create_table("idle", "id int PRIMARY KEY")
    moving.run_once()
    fix(moving)
    request(moving)
    moving.spawn("--exit-when-caught-up").fails_with("HandoverWaiting")
    new.execute("INSERT INTO idle VALUES (1)", "DELETE FROM idle")
    stop_writes(db)
    moving.run_once()
    assert [record.value["type"] for record in moving.records("idle")] == ["INSERT", "DELETE"]


@ANY_DIALECT
def test_rows_after_ddl_that_precede_the_switch(
    db: MysqlDatabase, moving: MysqlPipeline, new: Database
) -> None:
    moving.configure({"nextSource.resyncAfterDdl": None})
    request(moving)
    moving.spawn("--exit-when-caught-up").fails_with("HandoverWaiting")
    new.execute("CREATE TEMP TABLE scratch (id int); INSERT INTO t VALUES (4, 'a')")
    stop_writes(db)
    assert sent(moving) == [1, 2, 3, 4]


@ANY_DIALECT
@pytest.mark.parametrize("dropped", [False, True])
def test_a_request_that_is_given_up_leaves_no_slot(
    moving: MysqlPipeline, new: Database, dropped: bool
) -> None:
    request(moving)
    moving.spawn("--exit-when-caught-up").fails_with("HandoverWaiting")
    assert len(new.slots()) == 1
    moving.configure({"request": None})
    moving.spawn(command="drop").succeeds() if dropped else moving.run_once()
    assert (new.slots(), new.publications()) == ([], [])


@ANY_DIALECT
def test_without_a_checkpoint_no_source_is_guessed(moving: MysqlPipeline) -> None:
    request(moving)
    moving.checkpoint_file.unlink()
    assert "which source is in effect" in moving.spawn().fails_with("HandoverRefused")


def test_from_one_mysql_to_another(
    db: MysqlDatabase, copied: MysqlPipeline, make_server: Callable[..., MysqlServer]
) -> None:
    with MysqlDatabase.create(make_server()) as other:
        other.create_table()
        other.fill(3)
        next_source = copied.spec["source"] | {
            "port": other.server.port,
            "user": other.create_account(),
            "password": copied.secret("next-password", PASSWORD),
            "schemas": {db.name: other.name},
        }
        copied.configure({"nextSource": next_source})
        assert compare(copied) == {}
        db.insert(4)
        stop_writes(db)
        request(copied)
        copied.run_once()
        other.insert(5)
        assert sent(copied) == [1, 2, 3, 4, 5]

        copied.configure({"nextSource": None})
        assert "was handed over" in copied.spawn().fails_with("SourceChanged")
        copied.configure({"source": next_source})
        other.insert(6)
        assert sent(copied) == [1, 2, 3, 4, 5, 6]


@ANY_DIALECT
def test_a_slot_that_is_not_ours_to_drop_is_reported(
    source: Source, new: Database, kafka: Kafka, delivery: str, tmp_path: Path
) -> None:
    old, other = new, source.create_database()
    for database in (old, other):
        database.create_table()
    with closing(Pipeline(tmp_path / "postgres", source.endpoint, old, kafka, delivery)) as moved:
        moved.configure({"source.slot.name": old.name, "kafka.format": "debezium"})
        moved.run_once()
        moved.configure(
            {"source.slot.manage": False, "nextSource": fields_of(source, other, moved)}
        )
        old.insert(1)
        stop_writes(old)
        old.close()
        request(moved)
        worker = moved.spawn()
        worker.wait_for_log(f"SlotLeftBehind: the slot {old.name}")
        worker.stop()
        old.reconnect()
        other.insert(2)
        assert "SlotLeftBehind" in moved.run_once().log
        assert moved.ids() == [1, 2]
        old.drop_slots()
        assert "SlotLeftBehind" not in moved.run_once().log


@ANY_DIALECT
def test_subscriptions_keep_their_rows_though_one_is_paused(
    db: MysqlDatabase, source: Source, new: Database, pipeline: MysqlPipeline
) -> None:
    def partner(name: str, tenant: str, **fields: object) -> Fields:
        where = [{"column": "tenant", "operator": "In", "values": [tenant]}]
        rule = {"match": f"{db.name}.t", "where": where, "dropColumns": ["tenant"]}
        return {"name": name, "tables": {"rules": [rule]}, **fields}

    def messages(name: str) -> list[tuple[str, Any]]:
        records = pipeline.records(schema=f"{name}.{db.name}")
        assert len({json.dumps(record.value["mysqlType"]) for record in records}) == 1
        return [(record.value["type"], record.row) for record in records]

    rows = "INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, 'c')"
    db.create_table("t", "id int PRIMARY KEY, tenant int, Note varchar(9)")
    db.execute(rows)
    partners = [partner("a", "1"), partner("b", "2", kafka={"canal": {"truncate": False}})]
    pipeline.configure({"defaultSubscription": False, "subscriptions": partners})
    pipeline.run_once()
    partners[1]["paused"] = True
    new.create_table("t", "id int PRIMARY KEY, tenant date, note text")
    next_source = fields_of(source, new, pipeline) | {"schemas": {db.name: "public"}}
    pipeline.configure({"nextSource": next_source})
    found = check(pipeline)
    assert set(found) == {f"handover of {db.name}.t in the subscription {name}" for name in "ab"}
    assert all('filters by "tenant", of the type date' in text for (text,) in found.values())

    new.execute("ALTER TABLE t ALTER tenant TYPE bigint USING NULL", rows)
    fix(pipeline)
    assert check(pipeline) == {}
    new.execute("UPDATE t SET note = '?' WHERE id > 1")
    tables = json.loads(verify(pipeline, "--next-source", "--json")[1])["tables"]
    verdicts = [(one["subscription"], one["rows"], one["differing"]["keys"]) for one in tables]
    assert verdicts == [("a", 1, []), ("b", 1, [{"id": "2"}])]

    new.execute("UPDATE t SET note = 'b' WHERE id = 2")
    for database in (db, new):
        database.execute("INSERT INTO t VALUES (4, 1, 'd'), (5, 2, 'e')")
    stop_writes(db)
    request(pipeline)
    assert "handed over" in pipeline.run_once().log
    new.execute("INSERT INTO t VALUES (6, 1, 'f'), (7, 3, 'g')", "DELETE FROM t WHERE id = 2")
    pipeline.run_once()
    assert messages("b") == [("INSERT", {"id": "2", "Note": "b"})]
    pipeline.spec["subscriptions"][1]["paused"] = False
    pipeline.configure({})
    pipeline.run_once()
    assert messages("a") == [
        ("INSERT", {"id": id_, "Note": note}) for id_, note in ("1a", "4d", "6f")
    ]
    assert sorted(messages("b")[1:]) == [
        ("DELETE", {"id": "2", "Note": "b"}),
        ("INSERT", {"id": "5", "Note": "e"}),
    ]
    assert verify(pipeline)[0] == 0


@ANY_DIALECT
def test_no_rows_that_a_filter_withholds_come_from_the_next_source(
    db: MysqlDatabase, moving: MysqlPipeline, new: Database
) -> None:
    where = [{"column": "id", "operator": "Lt", "values": ["2"]}]
    tables = {"rules": [{"match": f"{db.name}.t", "where": where}]}
    partners = [{"name": "a", "tables": tables}]
    moving.configure({"defaultSubscription": False, "subscriptions": partners})
    moving.run_once()
    for database in (db, new):
        database.execute("ALTER TABLE t RENAME TO u")
        database.create_table("backup")
    moving.run_once()
    found = {subject.split(".", 1)[1]: text for subject, (text,) in check(moving).items()}
    assert "former name" in found["u in the subscription a"]
    assert "is not streamed today" in found["backup in the subscription a"]

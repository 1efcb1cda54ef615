"""Avro records and a real registry, as Confluent's deserializer and our commands read them."""

import json
import re
from collections import Counter
from contextlib import closing
from typing import Any

import pytest

from harness import debezium_workload as workload
from harness.avro_judge import Twins
from harness.certificates import Certificates
from harness.database import Database
from harness.debezium_judge import MODES
from harness.fixes import check, reasons
from harness.marks import ANY_DIALECT
from harness.pipeline import NAMESPACE, Pipeline
from harness.publications import needs_rows_after_ddl
from harness.registry import Registry, RegistryFront, schema_id

pytestmark = ANY_DIALECT


@pytest.fixture
def avro(pipeline: Pipeline, registry: Registry) -> Pipeline:
    pipeline.configure(registry.fields())
    return pipeline


def events(pipeline: Pipeline, registry: Registry, table: str = "t") -> list[tuple[str, Any]]:
    """The operation, and the new row or else the old. Tombstones are left out."""
    values = [registry.value(record) for record in pipeline.records(table)]
    return [(value["op"], value["after"] or value["before"]) for value in values if value]


def verifies(pipeline: Pipeline) -> None:
    pipeline.spawn(command="verify").succeeds()


def tail(pipeline: Pipeline, *flags: str) -> list[Any]:
    command = pipeline.spawn("--json", *flags, command="tail")
    command.succeeds()
    return [json.loads(line) for line in command.output.splitlines()]


@pytest.mark.slow
@pytest.mark.only("postgres", reason="the workload has PostgreSQL's extensions")
def test_each_type_and_operation_reads_as_its_json(
    db: Database, pipeline: Pipeline, registry: Registry
) -> None:
    workload.create_tables(db)
    finite = [table for table in workload.TABLES if table != "non_finite"]
    typed = ["optional", "defaults", "large", "non_finite"]
    modes: dict[str, tuple[dict[str, object], list[str]]] = {
        "usual": ({"truncate": True, "transactionMetadata": True}, finite),
        "strings": (MODES["strings"], typed),
        "doubles": (MODES["connect"] | {"timePrecisionMode": "microseconds"}, typed),
        # Python cannot read the other tables' 24:00 as a logical type.
        "connect": ({"timePrecisionMode": "connect"}, ["defaults"]),
    }
    twins = [Twins(pipeline, registry, name, *mode) for name, mode in modes.items()]
    pipeline.configure(
        {
            "tables.replicaIdentity": "KeyOnly",
            "snapshot": {"mode": "Initial", "repair": []},
            "kafka.format": "debezium",
            "kafka.schemaRegistry.url": registry.url,
            "defaultSubscription": False,
            "subscriptions": [one for pair in twins for one in pair.subscriptions()],
        }
    )
    pipeline.start()
    pipeline.catch_up()
    workload.change_tables(db)
    pipeline.catch_up()
    found = [difference for pair in twins for difference in pair.differences()]
    assert not found, "\n".join(found)
    pipeline.spawn("--subscription", "usual-avro", command="verify").succeeds()


def test_the_registry_is_asked_for_each_table_and_not_for_each_row(
    db: Database, avro: Pipeline, registry: Registry, registry_front: RegistryFront
) -> None:
    avro.configure({"kafka.schemaRegistry.url": registry_front.url})
    db.create_table()
    avro.start()
    db.insert(0)
    avro.catch_up()
    asked = list(registry_front.requests)
    db.insert(*range(1, 50))
    db.execute("UPDATE t SET v = 'x'", "DELETE FROM t WHERE id > 9")
    assert len(events(avro, registry)) == 50 + 50 + 40
    assert registry_front.requests == asked
    assert registry.subjects(avro.topic()) == {f"{avro.topic()}-key", f"{avro.topic()}-value"}
    verifies(avro)
    assert [one.split("/")[1] for one in registry_front.requests[len(asked) :]] == ["schemas"]


def test_a_registry_that_is_down_is_retried(
    db: Database, avro: Pipeline, registry: Registry, registry_front: RegistryFront
) -> None:
    avro.configure({"kafka.schemaRegistry.url": registry_front.url})
    db.create_table()
    worker = avro.start()
    registry_front.failure = 503
    db.insert(1, 2)
    worker.wait_for_log("got the status 503", times=2)
    registry_front.failure = 0
    worker.wait_for_log(
        "SchemaRegistryUnreachable", worker.log.count("SchemaRegistryUnreachable") + 2
    )
    assert avro.kafka.read(avro.topic()) == []
    registry_front.failure = None
    assert [row["id"] for _, row in events(avro, registry)] == [1, 2]


def test_a_refused_schema_stops_the_whole_transaction_and_names_the_change(
    db: Database, avro: Pipeline, registry: Registry
) -> None:
    needs_rows_after_ddl(db)
    # Without Kafka's transactions, a record that was sent could not be taken back.
    avro.configure({"kafka.delivery": "AtLeastOnce"})
    db.create_table(columns="id int PRIMARY KEY, v int")
    db.create_table("other")
    avro.run_once()
    db.insert(1)
    avro.run_once()
    db.execute(
        "INSERT INTO other VALUES (1); INSERT INTO t VALUES (2);"
        " ALTER TABLE t ALTER v TYPE text; INSERT INTO t VALUES (3, 'three')"
    )
    message = avro.spawn().fails_with("SchemaRefused")
    assert f"{avro.topic()}-value" in message
    assert 'public.t, which changes "v" from int to string' in message
    assert events(avro, registry) == [("c", {"id": 1, "v": None})]
    assert events(avro, registry, "other") == []
    db.wait_until_slots_are_free()
    assert reasons(check(avro)) == {"schemas of public.t": "SchemaRefused"}

    registry.allow_any_change(f"{avro.topic()}-value")
    avro.run_once()
    assert [row["v"] for _, row in events(avro, registry)] == [None, None, "three"]
    verifies(avro)


def test_records_of_older_schemas_are_repaired_verified_and_shown(
    db: Database, avro: Pipeline, registry: Registry
) -> None:
    db.create_table(columns="id int PRIMARY KEY, gone text, n int, price numeric(6,2)")
    db.create_table("keyless", "n int")
    avro.start()
    db.execute("INSERT INTO t VALUES (1, 'a', 1, 1.5), (2, 'b', 2, NULL)")
    db.execute("INSERT INTO keyless VALUES (1), (1)")
    avro.catch_up()
    db.execute(
        "ALTER TABLE t DROP gone, ALTER n TYPE bigint USING n * 10,"
        " ADD tag text NOT NULL DEFAULT 'x'",
        "ALTER TABLE keyless ALTER n TYPE float8, ADD at timestamp NOT NULL DEFAULT now()",
    )
    avro.runs[-1].wait_for(
        "the repairs",
        lambda: (len(events(avro, registry)), len(events(avro, registry, "keyless"))) == (4, 6),
    )
    repairs = [(op, row["id"], row["n"], row["tag"]) for op, row in events(avro, registry)[2:]]
    assert sorted(repairs) == [("u", 1, 10, "x"), ("u", 2, 20, "x")]
    assert Counter(op for op, _ in events(avro, registry, "keyless")) == {"c": 4, "d": 2}
    assert len({schema_id(record.raw_value) for record in avro.records()}) == 2
    verifies(avro)
    assert [
        (one["operation"], one["key"], one["after"])
        for one in tail(avro, "--table", "t", "--key", "1")
    ] == [
        ("INSERT", {"id": 1}, {"id": 1, "gone": "a", "n": 1, "price": "AJY="}),
        ("UPDATE", {"id": 1}, {"id": 1, "n": 10, "price": "AJY=", "tag": "x"}),
    ]


def test_a_resync_sends_what_differs_after_json_and_avro(
    db: Database, avro: Pipeline, registry: Registry
) -> None:
    db.create_table()
    as_avro = avro.spec["kafka"]
    avro.configure(
        {"kafka": as_avro | {"debezium": {"schemas": True}}, "kafka.schemaRegistry": None}
    )
    avro.run_once()
    db.insert(1, 2)
    avro.run_once()
    avro.configure({"kafka": as_avro})
    db.insert(3, 4)
    avro.run_once()
    verifies(avro)
    assert [one["key"]["id"] for one in tail(avro)] == [1, 2, 3, 4]

    db.execute(f"SELECT pg_drop_replication_slot('{db.slot().name}')")
    db.execute("DELETE FROM t WHERE id IN (1, 3)", "UPDATE t SET v = 'new' WHERE id = 4")
    avro.run_once()
    values = [registry.value(record) for record in avro.records()[4:]]
    repairs = [(value["op"], value["before"], value["after"]) for value in values if value]
    assert sorted(repairs, key=repr) == [
        ("d", {"id": 1, "v": None}, None),
        ("d", {"id": 3, "v": None}, None),
        ("u", {"id": 4, "v": None}, {"id": 4, "v": "new"}),
    ]
    verifies(avro)


def test_a_key_keeps_its_bytes_until_its_type_changes(
    db: Database, avro: Pipeline, registry: Registry
) -> None:
    db.create_table()
    worker = avro.start()
    db.insert(1)
    avro.catch_up()
    db.execute("ALTER TABLE t ALTER id SET DEFAULT 7, ADD note text", "UPDATE t SET v = 'a'")
    first, second = avro.records()
    assert registry.schema(second.raw_value)["fields"][0]["type"][1]["fields"][0]["default"] == 7
    assert second.raw_key == first.raw_key

    db.execute("ALTER TABLE t ALTER id TYPE bigint")
    worker.wait_for("the row under its new key", lambda: len(avro.records()) == 5)
    deleted, tombstone, created = avro.records()[2:]
    assert deleted.raw_key == tombstone.raw_key == first.raw_key != created.raw_key
    assert [op for op, _ in events(avro, registry)[2:]] == ["d", "c"]
    assert "the keys of public.t have a new schema" in worker.log
    verifies(avro)


def test_a_default_does_not_move_a_key_that_can_be_null(db: Database, avro: Pipeline) -> None:
    db.create_table()
    avro.configure({"tables.rules": [{"match": "public.t", "key": ["v"]}]})
    avro.start()
    db.execute("INSERT INTO t VALUES (1, 'a')")
    avro.catch_up()
    db.execute("ALTER TABLE t ALTER v SET DEFAULT 'x'", "INSERT INTO t VALUES (2, 'a')")
    first, second = avro.records()
    assert second.raw_key == first.raw_key


def test_the_keys_of_a_table_that_was_dropped_meanwhile_keep_their_bytes(
    db: Database, avro: Pipeline, registry: Registry
) -> None:
    db.create_table(columns="id serial PRIMARY KEY, v text")
    db.create_table("other")
    avro.run_once()
    db.insert(1)
    avro.run_once()
    db.execute("UPDATE t SET v = 'last'", "DROP TABLE t")
    avro.run_once()
    assert [op for op, _ in events(avro, registry)] == ["c", "u", "d"]
    assert len({record.raw_key for record in avro.records()}) == 1


def test_tables_that_share_a_topic_have_subjects_of_their_own(
    db: Database, avro: Pipeline, registry: Registry
) -> None:
    avro.configure({"kafka.topic": "{namespace}.{pipeline}.public.all"})
    db.create_table('"订单"', '"编号" int PRIMARY KEY, "1st day" text')
    db.create_table('"客户"', "id text PRIMARY KEY")
    avro.start()
    db.execute("""INSERT INTO "订单" VALUES (7, 'a'); INSERT INTO "客户" VALUES ('b')""")
    assert events(avro, registry, "all") == [
        ("c", {"_u7f16_u53f7": 7, "_1st_day": "a"}),
        ("c", {"id": "b"}),
    ]
    assert registry.subjects(avro.topic("all")) == {
        f"{avro.topic('all')}-{NAMESPACE}.{avro.name}.public.{table}.{record}"
        for table in ("_u8ba2_u5355", "_u5ba2_u6237")
        for record in ("Key", "Envelope")
    }
    verifies(avro)
    assert [one["after"] for one in tail(avro, "--key", "编号=7")] == [{"编号": 7, "1st day": "a"}]

    db.create_table("clash", '"a b" int PRIMARY KEY, a_b int')
    assert reasons(check(avro)) == {"schemas of public.clash": "AvroNameCollision"}


def test_a_refused_subscription_is_set_aside_and_comes_back(
    db: Database, pipeline: Pipeline, registry: Registry
) -> None:
    partner = {
        "name": "partner",
        "onError": "Suspend",
        "tables": {"rules": [{"match": "*.t", "dropColumns": ["secret"]}]},
        "kafka": {"format": "debezium", "debezium": {"encoding": "Avro"}},
    }
    pipeline.configure({"kafka.schemaRegistry.url": registry.url, "subscriptions": [partner]})
    db.create_table(columns="id int PRIMARY KEY, v int, secret text DEFAULT 'hidden'")
    worker = pipeline.start()
    db.insert(1)
    (record,) = pipeline.records("t", "partner.public")
    assert not re.search("secret|hidden", json.dumps(registry.schema(record.raw_value)))

    db.execute("ALTER TABLE t ALTER v TYPE text", "INSERT INTO t VALUES (2, 'two')")
    worker.wait_for_log("SchemaRefused")
    assert pipeline.ids() == [1, 2]
    assert len(pipeline.records("t", "partner.public")) == 1
    registry.allow_any_change(f"{record.topic}-value")
    worker.wait_for("the resync", lambda: len(pipeline.records("t", "partner.public")) == 2)
    assert registry.value(pipeline.records("t", "partner.public")[1])["after"] == {
        "id": 2,
        "v": "two",
    }


def test_check_names_what_is_wrong_with_the_registry(
    db: Database, avro: Pipeline, registry: Registry, certificates: Certificates
) -> None:
    db.create_table()

    def failure() -> tuple[str, str]:
        (item,) = (item for item in check(avro) if item["outcome"] == "failed")
        assert item["subject"] == "schema registry"
        return item["reason"], json.dumps(item)

    with closing(RegistryFront(registry, certificates.server_context())) as front:
        front.login = "cdc:the:right one"
        avro.configure({"kafka.schemaRegistry.url": front.url + "/"})
        reason, text = failure()
        assert (reason, "certificate verify failed" in text) == ("SchemaRegistryUnreachable", True)
        avro.configure(
            {
                "kafka.schemaRegistry.tls.ca": avro.secret(
                    "registry-ca", certificates.ca.read_text()
                ),
                "kafka.schemaRegistry.user": "cdc",
                "kafka.schemaRegistry.password": avro.secret("registry", "a wrong one"),
            }
        )
        assert failure()[0] == "SchemaRegistryDenied"
        avro.secret("registry", "the:right one\n")
        avro.configure({"kafka.schemaRegistry.url": front.url.removesuffix(registry.path)})
        assert failure()[0] == "SchemaRegistryMisconfigured"
        avro.configure({"kafka.schemaRegistry.url": front.url})
        assert reasons(check(avro)) == {}
        assert registry.subjects(avro.topic()) == set()

        avro.run_once()
        db.insert(1)
        front.read_only = True
        avro.spawn().fails_with("SchemaRegistryDenied")
        db.wait_until_slots_are_free()
        front.read_only = False
        avro.run_once()
        # Schemas that are there need no right to register.
        front.read_only = True
        db.insert(2)
        avro.run_once()
    assert [row["id"] for _, row in events(avro, registry)] == [1, 2]
    assert failure()[0] == "SchemaRegistryUnreachable"
    assert not any(re.search("(right|wrong) one", one.log + one.output) for one in avro.workers)


def test_the_standard_output_shows_json_and_registers_nothing(
    db: Database, avro: Pipeline, registry: Registry
) -> None:
    db.create_table()
    avro.run_once("--stdout")
    db.insert(1)
    line = json.loads(avro.run_once("--stdout").output)
    assert (line["key"], line["value"]["after"]) == ({"id": 1}, {"id": 1, "v": None})
    assert registry.subjects(avro.topic()) == set()

"""No byte of a withheld row or column appears in any record of a subscription."""

import os
import re
from random import Random
from typing import Any

import pytest

from harness.copies import verify
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import NAMESPACE, Pipeline
from harness.publications import needs_partitions
from harness.subscriptions import events_of, of_tenants, partner

SEEDS = [int(seed) for seed in os.environ.get("LEAK_SEEDS", "1").split()]
TENANTS = (11, 22, 33)
FORMATS: list[dict[str, Any]] = [
    {"format": "canal", "canal": {"ddl": True}},
    {"format": "canal", "canal": {"flatMessage": False}},
    {"format": "debezium", "debezium": {"schemas": True, "transactionMetadata": True}},
    {"format": "wal2json"},
]
# Each value says whose row it was written to, and a secret says that it is one.
MARK = re.compile(rb"of(\d\d)x")


class Workload:
    """A row that goes to another tenant gets that tenant's marks, and mostly another key."""

    def __init__(self, db: Database, seed: int) -> None:
        self.db, self.random, self.count, self.tenant_column = db, Random(seed), 0, "tenant"

    def values(self) -> tuple[str, int, str]:
        self.count += 1
        tenant = self.random.choice(TENANTS)
        size = self.random.choice([1] * 12 + [3000])  # The large ones become dead letters.
        return f"'of{tenant}x{self.count}'", tenant, f"repeat('of{tenant}x', {size})"

    def write(self, statements: int) -> None:
        for _ in range(statements):
            key, tenant, text = self.values()
            row = f"k = (SELECT k FROM t ORDER BY md5(k || '{self.count}') LIMIT 1)"
            insert = f"INSERT INTO t (k, {self.tenant_column}, v, phone, pin)"
            self.db.execute(
                self.random.choice(
                    [
                        *[f"{insert} VALUES ({key}, {tenant}, {text}, 'SECRET1', 'SECRET2')"] * 3,
                        f"UPDATE t SET k = {key}, {self.tenant_column} = {tenant}, v = {text}"
                        f" WHERE {row}",
                        f"UPDATE t SET v = left(v, 5) || '{self.count}' WHERE {row}",
                        f"UPDATE t SET phone = 'SECRET{self.count}' WHERE {row}",
                        f"DELETE FROM t WHERE {row}",
                    ]
                )
            )


def subscription(pipeline: Pipeline, number: int) -> dict[str, Any]:
    name = f"s{number}"
    rule = {
        "match": "public.t",
        "where": of_tenants(TENANTS[number % 3]),
        "maskColumns": {"phone": "Hash"},
    }
    changes = {"schemaChangeTopic": f"{NAMESPACE}.{pipeline.name}.{name}.ddl"}
    return {"name": name, "tables": {"rules": [rule]}, "kafka": FORMATS[number] | changes}


@pytest.mark.parametrize("seed", SEEDS)
def test_in_the_stream_in_copies_in_repairs_and_in_dead_letters(
    db: Database, pipeline: Pipeline, seed: int
) -> None:
    db.execute("DROP TABLE t")
    db.create_table("t", "k varchar(40) PRIMARY KEY, tenant int, v text, phone text, pin text")
    subscriptions = [subscription(pipeline, number) for number in range(len(FORMATS))]
    pipeline.configure(
        {
            "subscriptions": subscriptions,
            "defaultSubscription": False,
            "tables.rules": [{"match": "public.t", "dropColumns": ["pin"]}],
            "tables.maskKey": pipeline.secret("mask", "k" * 32),
            "onBadRow": "DeadLetter",
            "kafka.maxMessageBytes": 12_000,
        }
    )
    workload = Workload(db, seed)
    workload.write(60)
    worker = pipeline.start()
    workload.write(100)
    db.execute("ALTER TABLE t RENAME tenant TO owner", "ALTER TABLE t ADD w int DEFAULT 5")
    workload.tenant_column = "owner"
    workload.write(40)
    db.create_table("backup", "k text PRIMARY KEY, owner int, v text")
    db.execute("INSERT INTO backup SELECT k, owner, v FROM t")
    worker.wait_for_log("public.backup is left out", len(subscriptions))
    pipeline.catch_up()
    worker.kill()

    db.wait_until_slots_are_free()
    workload.write(40)
    db.drop_slots()
    worker = pipeline.start()
    workload.write(40)
    db.execute("DELETE FROM t WHERE length(v) > 100", "ALTER TABLE t RENAME TO moved")
    db.execute("UPDATE moved SET v = v || '.'", "DROP TABLE backup")
    pipeline.configure({"request": {"id": "1", "action": "Resync"}})
    pipeline.catch_up()
    worker.stop()
    db.wait_until_slots_are_free()
    pipeline.run_once()

    topics = pipeline.topics()
    for number in range(len(FORMATS)):
        own = [topic for topic in topics if f".s{number}." in topic]
        records = {topic: pipeline.kafka.read(topic) for topic in own}
        for ending in (".t", ".moved", ".ddl", ".dead-letters"):
            assert any(records[topic] for topic in own if topic.endswith(ending)), ending
        everything = b" ".join(
            part or b""
            for some in records.values()
            for r in some
            for part in (r.raw_key, r.raw_value)
        )
        assert set(MARK.findall(everything)) == {str(TENANTS[number % 3]).encode()}
        assert b"SECRET" not in everything
        assert not re.search(rb"\bpin\b", everything)
    status, output = verify(pipeline)
    assert status == 0, output


@ANY_DIALECT
def test_a_rule_of_the_top_level_filters_too(db: Database, pipeline: Pipeline) -> None:
    pipeline.configure({"tables.rules": [{"match": "public.t", "where": of_tenants(1)}]})
    pipeline.start()
    pipeline.catch_up()
    db.execute(
        "UPDATE t SET tenant = 3 - tenant WHERE id <= 2", "UPDATE t SET v = 'w' WHERE id >= 7"
    )
    events = [(record.value["type"], int(record.key["id"])) for record in pipeline.records()]
    assert events[3:] == [("DELETE", 1), ("INSERT", 2), ("UPDATE", 7)]
    assert pipeline.records()[3].row["tenant"] == "1"


@pytest.mark.only("postgres", reason="it uses PostgreSQL's partitions")
def test_the_record_of_a_partition_names_no_bounds(db: Database, pipeline: Pipeline) -> None:
    needs_partitions(db)
    db.execute(
        "DROP TABLE t",
        "CREATE TABLE t (id int, tenant int, v text, PRIMARY KEY (id, tenant))"
        " PARTITION BY LIST (tenant)",
        "CREATE TABLE ours PARTITION OF t FOR VALUES IN (1)",
        "CREATE TABLE globex PARTITION OF t FOR VALUES IN (987654)",
        "INSERT INTO t VALUES (1, 1), (2, 987654)",
    )
    topic = f"{pipeline.name}-ddl"
    pipeline.configure(
        {
            "subscriptions": [partner("a", 1, kafka={"schemaChangeTopic": topic})],
            "tables.replicaIdentity": "SetFull",
        }
    )
    worker = pipeline.start()
    pipeline.catch_up()
    db.execute("DROP TABLE globex")
    worker.wait_for("the record", lambda: len(pipeline.kafka.read(topic)) == 2)
    text = str(pipeline.kafka.read(topic)[1].value)
    assert "has other partitions" in text
    assert not re.search(r"globex|\b987654\b", text)
    assert events_of(pipeline, "a") == [("INSERT", 1)]

"""Avro records from MySQL, with a real registry and Confluent's deserializer."""

import pytest

from harness import mysql_workload as workload
from harness.avro_judge import Twins
from harness.mysql import MysqlDatabase, MysqlPipeline
from harness.registry import Registry


@pytest.mark.slow
def test_each_type_and_operation_reads_as_its_json(
    db: MysqlDatabase, pipeline: MysqlPipeline, registry: Registry
) -> None:
    filled = {"types": workload.TYPES, "zeros": workload.ZERO_DATES, "times": workload.LONG_TIMES}
    for table, columns in filled.items():
        workload.create(db, table, list(columns))
    workload.create(db, "defaults", workload.DEFAULTS)
    db.create_table()
    db.fill(3)
    options = {"truncate": True, "transactionMetadata": True}
    twins = Twins(pipeline, registry, "usual", options, [*filled, "defaults", "t"])
    pipeline.configure(
        {
            "kafka.format": "debezium",
            "kafka.schemaRegistry.url": registry.url,
            "defaultSubscription": False,
            "subscriptions": twins.subscriptions(),
        }
    )
    pipeline.start()
    pipeline.catch_up()
    for table, columns in filled.items():
        workload.fill(db, table, columns)
    db.insert(1, table="defaults")
    db.execute(
        "UPDATE types SET c0 = 0",
        "DELETE FROM types WHERE id = 1",
        "UPDATE t SET id = id + 10",
        "TRUNCATE t",
        "ALTER TABLE t ADD note text",
    )
    db.insert(9)
    found = twins.differences()
    assert not found, "\n".join(found)
    pipeline.spawn(command="verify").succeeds()


def test_the_largest_unsigned_integers_need_a_decimal(
    db: MysqlDatabase, pipeline: MysqlPipeline, registry: Registry
) -> None:
    pipeline.configure(registry.fields())
    db.create_table(columns="id int PRIMARY KEY, v bigint unsigned")
    pipeline.run_once()
    db.execute(f"INSERT INTO t VALUES (1, {2**63 - 1})", f"INSERT INTO t VALUES (2, {2**64 - 1})")
    assert "bigintUnsignedHandlingMode" in pipeline.spawn().fails_with("UnsupportedValue")
    pipeline.configure({"kafka.debezium.bigintUnsignedHandlingMode": "precise"})
    registry.allow_any_change(f"{pipeline.topic()}-value")
    pipeline.run_once()
    values = [registry.value(record)["after"]["v"] for record in pipeline.records()]
    assert values == [2**63 - 1, 2**64 - 1]

"""The recipe in deploy/jdbc-sink keeps a second database equal to the source."""

from typing import Any

import psycopg
import pytest
import yaml

from harness.connect import Connect
from harness.database import Database
from harness.pipeline import Pipeline
from harness.registry import Registry
from harness.servers import ROOT
from harness.source import Source

TABLES = ["orders", '"OrderLines"']
LARGE = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n)"
STEPS = {
    "the first copy": [],
    "inserts and updates": [
        "INSERT INTO orders (id, state, total) VALUES (101, NULL, -0.01), (102, '已付 😀', NULL)",
        f"UPDATE orders SET note = {LARGE} WHERE id = 1",
        "UPDATE orders SET total = total * 2, paid = NOT paid WHERE id <= 50",
    ],
    "deletes": [
        "DELETE FROM orders WHERE id % 10 = 0",
        'DELETE FROM "OrderLines" WHERE line = 2',
        "DELETE FROM orders WHERE id = 3; INSERT INTO orders (id) VALUES (3)",
    ],
    "key changes": [
        "UPDATE orders SET id = id + 1000 WHERE id < 20",
        'UPDATE "OrderLines" SET line = 7 WHERE "order" < 30',
        "UPDATE orders SET id = 1 WHERE id = 1002",
    ],
    "a new column": [
        "ALTER TABLE orders ADD coupon text",
        "UPDATE orders SET coupon = 'spring' WHERE id = 21",
    ],
    # The log shows no change of the rows for these two.
    "a new column that is filled": [
        "ALTER TABLE orders ADD ticket text DEFAULT md5(random()::text)"
    ],
    "a TRUNCATE": ['TRUNCATE "OrderLines"', """INSERT INTO "OrderLines" VALUES (1, 1, 'x')"""],
}


def contents(db: Database) -> dict[str, list[Any]]:
    """With the names of the columns. A table that does not exist yet is left out."""
    found = {}
    for table in TABLES:
        try:
            found[table] = db.column(f"SELECT to_jsonb(t)::text FROM {table} t ORDER BY 1")
        except psycopg.errors.UndefinedTable:
            continue
    return found


def as_json(recipe: dict[str, object]) -> dict[str, object]:
    """The manual's settings for a site without a registry."""
    settings = {name: value for name, value in recipe.items() if ".converter" not in name}
    for part in ("key", "value"):
        settings[f"{part}.converter"] = "org.apache.kafka.connect.json.JsonConverter"
        settings[f"{part}.converter.replace.null.with.default"] = False
    return settings


@pytest.mark.only("postgres", reason="the second database is PostgreSQL")
@pytest.mark.parametrize("encoding", ["Avro", "Json"])
def test_the_second_database_follows(
    source: Source,
    db: Database,
    pipeline: Pipeline,
    registry: Registry,
    connect: Connect,
    recipe: dict[str, object],
    encoding: str,
    request: pytest.FixtureRequest,
) -> None:
    db.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, state text DEFAULT 'new', total numeric(10,2),"
        " paid boolean, day date, at timestamp, zoned timestamptz, ref uuid, doc jsonb,"
        " photo bytea, weight float8, note text)",
        "INSERT INTO orders SELECT n, 'packed', n * 1.25, n % 2 = 0, date '2024-02-29' + n,"
        " '2024-03-01 16:00:00.123456', '2024-03-01 16:00:00.5+08', md5(n::text)::uuid,"
        " jsonb_build_object('n', n), int4send(-n), n / 7.0 FROM generate_series(1, 100) n",
        'CREATE TABLE "OrderLines" ("order" bigint, line smallint, item text NOT NULL,'
        ' PRIMARY KEY ("order", line))',
        """INSERT INTO "OrderLines" SELECT n / 2, n % 2 + 1, 'i' FROM generate_series(2, 99) n""",
    )
    spec = yaml.safe_load((ROOT / "deploy/jdbc-sink/pipeline.yaml").read_text())["spec"]
    kafka = spec["kafka"] | {
        "brokers": [pipeline.kafka.address],
        "topic": spec["kafka"]["topic"].replace("replica", pipeline.name),
        "schemaRegistry": {"url": registry.url},
    }
    pipeline.configure({"tables": spec["tables"], "snapshot": None, "kafka": kafka})
    if encoding == "Json":
        pipeline.configure({"kafka.debezium": {"schemas": True}, "kafka.schemaRegistry": None})
        recipe = as_json(recipe)
    worker = pipeline.start()

    second, endpoint = source.create_database(), source.endpoint
    settings = recipe | {
        "topics.regex": str(recipe["topics.regex"]).replace("replica", pipeline.name),
        "connection.url": f"jdbc:postgresql://{endpoint.host}:{endpoint.port}/{second.name}",
        "connection.username": endpoint.user,
        "connection.password": endpoint.password,
    }
    connect.add(pipeline.name, settings)
    request.addfinalizer(lambda: connect.remove(pipeline.name))

    def is_equal() -> bool:
        connect.check(pipeline.name)
        return contents(second) == contents(db)

    for step, statements in STEPS.items():
        db.execute(*statements)
        try:
            worker.wait_for(f"the second database to follow {step}", is_equal)
        except AssertionError:
            connect.check(pipeline.name)
            assert contents(second) == contents(db), step
            raise

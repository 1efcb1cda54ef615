"""The real Debezium and an Avro converter register their schemas, which are the judge of ours."""

import secrets
from typing import Any

import pytest

from harness import debezium_workload as workload
from harness.connect import Connect, debezium_config
from harness.database import Database
from harness.debezium_judge import AS_DEBEZIUM, properties_of, unequal
from harness.kafka import Record
from harness.pipeline import Pipeline
from harness.registry import Registry
from harness.source import Source
from harness.wait import wait_for

TABLES = ["optional", "required", "defaults", "keys", "texts", "single"]


def comparable(schema: Any) -> Any:
    """Our arrays all allow NULL, and this converter has its own order of properties."""
    if isinstance(schema, list):
        return [comparable(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") == "array" and not isinstance(schema["items"], list):
        schema = schema | {"items": ["null", schema["items"]]}
    return {name: comparable(part) for name, part in sorted(schema.items())}


@pytest.mark.only("postgres", reason="Debezium cannot read openGauss's stream")
def test_our_schemas_and_keys_are_those_of_debezium(
    source: Source,
    db: Database,
    pipeline: Pipeline,
    registry: Registry,
    connect: Connect,
    recipe: dict[str, object],
    request: pytest.FixtureRequest,
) -> None:
    workload.create_tables(db)
    # This registry damages the converter's schemas if they have the default {}.
    db.execute("ALTER TABLE defaults ALTER c18 SET DEFAULT '[]', ALTER c54 SET DEFAULT '[]'")
    prefix = f"d{secrets.token_hex(5)}"
    config = debezium_config(prefix, source.endpoint, db.name) | properties_of(AS_DEBEZIUM)
    config |= {name: value for name, value in recipe.items() if ".converter" in name}
    config |= {
        f"{part}.converter.apicurio.registry.auto-register": True for part in ("key", "value")
    }
    config["table.include.list"] = ",".join(f"public.{table}" for table in TABLES)
    connect.add(prefix, config)
    request.addfinalizer(lambda: connect.remove(prefix))
    pipeline.configure(
        registry.fields(**AS_DEBEZIUM, topicPrefix=prefix)
        | {
            "tables.include": [f"public.{table}" for table in TABLES],
            "tables.replicaIdentity": "KeyOnly",
            "snapshot": {"mode": "Initial", "repair": []},
        }
    )
    # One after the other, since this registry's database times out on locks.
    connect.wait_until_streaming(prefix)
    pipeline.start()
    pipeline.catch_up()
    workload.change_tables(db)
    db.insert(99, table="single")

    def theirs(table: str) -> list[Record]:
        connect.check(prefix)
        return pipeline.kafka.read(f"{prefix}.public.{table}")

    wait_for("Debezium to finish", lambda: len(theirs("single")) == 2)
    found = []
    for table in TABLES:
        both = theirs(table), pipeline.records(table)
        for part in ("raw_key", "raw_value"):
            one, other = (comparable(registry.schema(getattr(r[0], part))) for r in both)
            found += unequal(one, other, f"{table} {part}")
        keys, our_keys = (sorted((record.raw_key or b"")[5:] for record in r) for r in both)
        found += unequal(keys, our_keys, f"{table} keys")
    assert not found, "\n".join(found)

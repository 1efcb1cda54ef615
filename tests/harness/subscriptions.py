"""Subscriptions that each take some tenants' rows of the table t(id, tenant, v)."""

from collections import Counter
from typing import Any

from harness.copies import Rows, replay, table_rows
from harness.kafka import Record
from harness.pipeline import KafkaPipeline, Pipeline

COLUMNS = ("id", "tenant", "v")
DEFINITION = "id int PRIMARY KEY, tenant int, v text"


def of_tenants(*tenants: int) -> list[dict[str, object]]:
    return [{"column": "tenant", "operator": "In", "values": [str(one) for one in tenants]}]


def partner(name: str, *tenants: int, **fields: object) -> dict[str, Any]:
    rule = {"match": "*.t", "where": of_tenants(*tenants)}
    return {"name": name, "tables": {"rules": [rule]}, **fields}


def records_of(pipeline: KafkaPipeline, name: str, table: str = "t") -> list[Record]:
    return pipeline.records(table, f"{name}.{pipeline.schema}")


def events_of(pipeline: KafkaPipeline, name: str, table: str = "t") -> list[tuple[str, int]]:
    return [(r.value["type"], int(r.key["id"])) for r in records_of(pipeline, name, table)]


def rows_of(pipeline: Pipeline, *tenants: int) -> Rows:
    rows = table_rows(pipeline.database, "t", COLUMNS)
    return Counter(row for row in rows if row[1] in {str(one) for one in tenants})


def assert_has_its_rows(pipeline: Pipeline, name: str, *tenants: int) -> None:
    assert replay(records_of(pipeline, name)) == rows_of(pipeline, *tenants)

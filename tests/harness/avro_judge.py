"""Compares what Confluent's deserializer reads with the JSON that the real Debezium has judged."""

import base64
import datetime
import struct
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from harness.debezium_judge import PARTITIONS, unequal
from harness.kafka import Record, java_partition
from harness.pipeline import KafkaPipeline
from harness.registry import Registry

CONNECT = "org.apache.kafka.connect.data."
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


def as_read(schema: Mapping[str, Any], value: Any) -> Any:
    """A value of Kafka Connect's JSON, as a reader of Avro in Python would get it."""
    kind, name = schema["type"], schema.get("name", "").removeprefix(CONNECT)
    if value is None:
        return None
    if kind == "struct":
        return {one["field"]: as_read(one, value[one["field"]]) for one in schema["fields"]}
    if kind == "array":
        return [as_read(schema["items"], item) for item in value]
    if kind == "float":
        return struct.unpack("f", struct.pack("f", float(value)))[0]
    if kind == "double":
        return float(value)
    if name == "Decimal":
        unscaled = int.from_bytes(base64.b64decode(value), signed=True)
        return Decimal(f"{unscaled}e{-int(schema['parameters']['scale'])}")
    if name == "Date":
        return EPOCH.date() + datetime.timedelta(days=value)
    if name in ("Time", "Timestamp"):
        moment = EPOCH + datetime.timedelta(milliseconds=value)
        return moment.time() if name == "Time" else moment
    return base64.b64decode(value) if kind == "bytes" else value


class Twins:
    """Two subscriptions with the same options, one in Avro and one in JSON with schemas."""

    def __init__(
        self,
        pipeline: KafkaPipeline,
        registry: Registry,
        name: str,
        options: Mapping[str, object],
        tables: Sequence[str],
    ) -> None:
        self.pipeline, self.registry, self.name, self.tables = pipeline, registry, name, tables
        self.options = {**options, "schemas": True, "keySchemas": True}

    def subscriptions(self) -> list[dict[str, object]]:
        return [
            {
                "name": f"{self.name}-{encoding.lower()}",
                "tables": {"include": [f"*.{table}" for table in self.tables]},
                "kafka": {
                    "topic": "{namespace}.{pipeline}.{subscription}.{table}",
                    "partitions": PARTITIONS,
                    "debezium": {**self.options, "encoding": encoding},
                },
            }
            for encoding in ("Json", "Avro")
        ]

    def differences(self) -> list[str]:
        topics = [*self.tables, *(["transaction"] if "transactionMetadata" in self.options else [])]
        return [difference for topic in topics for difference in self._compare(topic)]

    def _compare(self, table: str) -> list[str]:
        theirs, ours = (self.pipeline.records(table, f"{self.name}-{e}") for e in ("json", "avro"))
        assert theirs, f"{table} has no records"
        for record in ours:
            key = record.raw_key
            assert record.partition == (java_partition(key, PARTITIONS) if key else 0)
        expected = [
            _event(r, *(m and as_read(m["schema"], m["payload"]) for m in (r.key, r.value)))
            for r in theirs
        ]
        read = [_event(r, self.registry.key(r), self.registry.value(r)) for r in ours]
        return unequal(expected, read, f"{self.name} {table}")


def _event(record: Record, key: Any, value: Any) -> dict[str, Any]:
    """Without the subscription's name, and without the time and order of its copies."""
    if value and "source" in value:
        value["source"]["name"] = "..."
        if value["op"] == "r":
            value |= dict.fromkeys(["ts_ms", "ts_us", "ts_ns"], "...")
            clocks = ["ts_ms", "ts_us", "ts_ns", "lsn", "sequence", "pos"]
            value["source"] |= dict.fromkeys(clocks, "...")
            value["source"]["snapshot"] = value["source"]["snapshot"].split("_")[0]
    headers = {name: text for name, text in record.headers.items() if name.endswith("key")}
    return {"key": key, "value": value, "headers": headers}

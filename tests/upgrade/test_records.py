"""The baseline's worker and today's write the same records, byte for byte, but for their times."""

import re
from collections.abc import Callable

import pytest

from harness.copies import is_copied
from harness.database import Database
from harness.debezium_workload import change_tables, create_tables
from harness.kafka import Record
from harness.pipeline import Pipeline
from upgrade import BASELINE

FORMATS: dict[str, dict[str, object]] = {
    "canal": {},
    # The baseline does not repair a TRUNCATE that it leaves out.
    "debezium": {"kafka.format": "debezium", "kafka.debezium.truncate": True},
    "wal2json": {"kafka.format": "wal2json"},
}
TIME_OF_SENDING = rb'"ts":\d+|"ts_ms":\d+,"ts_us":\d+,"ts_ns":\d+(?=}$|,"transaction")'
# Each worker copies at a time and an offset of its own.
PLACE_OF_A_COPY = (
    rb'"(es|ts_.s|lsn|txId)":\d+|"(sequence|timestamp|lsn)":"(\\.|[^"])*"|"id":\d+,"isDdl"'
)
# Tables are copied in no fixed order, so any of them can be the first or the last.
END_OF_ALL_COPIES = rb'("snapshot":"(first|last))"'


def comparable(record: Record, pipeline: Pipeline) -> tuple[object, ...]:
    def without_name(data: bytes | None) -> bytes | None:
        return data and data.replace(pipeline.name.encode(), b"")

    value = without_name(record.raw_value)
    headers = {name: text.replace(pipeline.name, "") for name, text in record.headers.items()}
    headers["vastcdc-position"] = "" if is_copied(record) else record.position[8:]
    for pattern in [TIME_OF_SENDING, PLACE_OF_A_COPY] if is_copied(record) else [TIME_OF_SENDING]:
        value = value and re.sub(pattern, b"", value)
    value = value and re.sub(END_OF_ALL_COPIES, rb'\1_in_data_collection"', value)
    return record.partition, without_name(record.raw_key), value, headers


def everything(pipeline: Pipeline) -> dict[str, list[tuple[object, ...]]]:
    return {
        topic.replace(pipeline.name, ""): [
            comparable(record, pipeline)
            for record in sorted(pipeline.kafka.read(topic), key=lambda r: (r.partition, r.offset))
        ]
        for topic in pipeline.topics()
    }


@pytest.mark.only("postgres", reason="the workload has PostgreSQL's types")
@pytest.mark.parametrize("name", FORMATS)
def test_a_copy_and_changes_of_every_type(
    db: Database, make_pipeline: Callable[[Database], Pipeline], name: str
) -> None:
    create_tables(db)
    earlier, today = make_pipeline(db), make_pipeline(db)
    earlier.bin_dir = BASELINE
    for pipeline in (earlier, today):
        everywhere = {"tables.include": ["*.*"], "tables.replicaIdentity": "KeyOnly"}
        pipeline.configure({"snapshot.mode": None, **everywhere, **FORMATS[name]})
        pipeline.run_once()
    change_tables(db)
    for pipeline in (earlier, today):
        pipeline.run_once()
    expected, found = everything(earlier), everything(today)
    assert sum(map(len, expected.values())) > 100
    assert found.keys() == expected.keys()
    for topic, records in expected.items():
        assert found[topic] == records, topic

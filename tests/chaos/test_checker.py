"""The checker can fail."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

import pytest
from confluent_kafka import Producer

from chaos.checker import Change, Seen, Truth, check
from chaos.evidence import read_topics, read_truth
from chaos.workload import TABLES, Workload, create_tables
from harness.database import Database
from harness.kafka import Record
from harness.marks import ANY_DIALECT, EXACTLY_ONCE
from harness.pipeline import Pipeline
from harness.wait import PATIENCE

Batch = list[Record]

# Each turns the records of one source transaction into Kafka transactions. Its first and last
# records have one key.
DEFECTS: dict[str, tuple[Callable[[Batch], list[Batch]], set[str]]] = {
    "sound": (lambda records: [records], set()),
    "dropped": (lambda records: [records[1:]], {"lost", "torn"}),
    "doubled": (lambda records: [records, records[1:2]], {"repeated"}),
    "swapped": (lambda records: [[records[-1], *records[1:-1], records[0]]], {"out of order"}),
    "torn": (lambda records: [records[:2], records[2:]], {"torn"}),
}


def copy_topics(pipeline: Pipeline, batches: list[Batch], schema: str) -> None:
    for table in TABLES:
        pipeline.kafka.create_topic(pipeline.topic(table, schema))
    settings = {"bootstrap.servers": pipeline.kafka.address, "transactional.id": pipeline.name}
    producer = Producer({**settings, "log_level": 0})
    producer.init_transactions(PATIENCE)
    producer.list_topics(timeout=PATIENCE)
    for batch in batches:
        producer.begin_transaction()
        for record in batch:
            topic = pipeline.topic(record.value["table"], schema)
            producer.produce(topic, record.raw_value, record.raw_key, headers={**record.headers})
        producer.commit_transaction(PATIENCE)


@ANY_DIALECT
@EXACTLY_ONCE
def test_each_defect_in_a_copy_of_real_topics_is_found(db: Database, pipeline: Pipeline) -> None:
    create_tables(db)
    pipeline.run_once()
    with Workload(db, seed=1) as workload:
        workload.wait_for_commits(3)
    pipeline.run_once()
    truth = read_truth(db)
    records = sorted((r for t in TABLES for r in pipeline.records(t)), key=lambda r: r.position)
    first, second, *rest = (list(batch) for _, batch in groupby(records, lambda r: r.commit_end))
    for name, (spoil, expected) in DEFECTS.items():
        copy_topics(pipeline, [first, *spoil(second), [r for batch in rest for r in batch]], name)
        findings = check(truth, read_topics(pipeline, name), exactly_once=True)
        assert {finding.kind for finding in findings} == expected, name


def seen(offset: int, operation: str, key: str, balance: int) -> Seen:
    change = Change("t", operation, f"stamp {offset}")
    return Seen(change, 0, offset, f"position {offset}", key, {"balance": str(balance)})


A, B = seen(0, "INSERT", "a", 0), seen(1, "INSERT", "b", 0)
FROM_A, TO_B = seen(3, "UPDATE", "a", -5), seen(4, "UPDATE", "b", 5)
TRUTH = Truth(
    [[A.change, B.change], [FROM_A.change, TO_B.change]], {"t": {"a": FROM_A.row, "b": TO_B.row}}
)


@pytest.mark.parametrize(
    ("last_records", "expected"),
    [
        ([TO_B], set()),
        ([TO_B, replace(A, offset=5)], set()),
        ([], {"lost", "unbalanced", "replay differs"}),
        ([TO_B, seen(5, "INSERT", "rolled back", 0)], {"invented"}),
        ([TO_B, replace(A, offset=5, position="another")], {"misplaced"}),
        ([replace(TO_B, position=A.position)], {"misplaced"}),
        ([replace(TO_B, offset=2)], {"out of order"}),
        ([replace(TO_B, partition=1)], {"out of order"}),
        ([replace(TO_B, row={"balance": "6"})], {"unbalanced", "replay differs"}),
    ],
)
def test_at_least_once_allows_repeats_and_nothing_else(
    last_records: list[Seen], expected: set[str]
) -> None:
    findings = check(TRUTH, [A, B, FROM_A, *last_records], exactly_once=False)
    assert {finding.kind for finding in findings} == expected

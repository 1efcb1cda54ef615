"""The options of kafka.canal, with Canal's own code as the judge."""

from random import Random
from typing import Any

import pytest

from harness.copies import differences, fill, is_copied
from harness.database import Database
from harness.kafka import Record
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_truncate
from harness.readers import read_with
from harness.tampering import behind_the_stream
from harness.type_cases import EVERYWHERE, create_typed_table

pytestmark = ANY_DIALECT

BY_KEY = r".*\..*:$pk$"
BOTH_FORMS = pytest.mark.parametrize("flat", [True, False], ids=["flat", "protobuf"])


def assert_routed_as_by_canal(records: list[Record], **options: object) -> None:
    assert [[r.topic, r.partition] for r in records] == read_with("routes", records, **options)


def random_keys(count: int) -> list[str]:
    """As lines for COPY. The hash of the first is the one number that has no absolute value."""
    random = Random(6)
    letters = [*"abcXYZ019 -\"'é北京😀𠀀\x01\x7f", "\\\\", "\\n", "\\t"]
    keys = {"polygenelubricants": None}
    while len(keys) < count:
        key = "".join(random.choices(letters, k=random.randint(1, 24)))
        # A MySQL-compatible database overlooks spaces at the end.
        keys[key.rstrip(" ") or "a"] = None
    return list(keys)


@BOTH_FORMS
def test_ten_thousand_keys_land_where_canal_puts_them(
    db: Database, pipeline: Pipeline, flat: bool
) -> None:
    db.create_table(columns="id text PRIMARY KEY")
    options = {"partitionHash": BY_KEY, "partitionsNum": 7, "databaseHash": not flat}
    pipeline.configure({"kafka.canal": options | {"flatMessage": flat}})
    pipeline.run_once()
    db.copy("t", random_keys(10_000))
    pipeline.run_once()
    records = pipeline.records()
    assert (len(records), {r.partition for r in records}) == (10_000, set(range(7)))
    assert_routed_as_by_canal(records, topic=pipeline.topic(), **options)


@BOTH_FORMS
def test_topics_and_partitions_follow_canals_rules(
    db: Database, pipeline: Pipeline, flat: bool
) -> None:
    name = pipeline.name  # In each topic, so that it is this test's own.
    tables = ["public.orders", 'public."Order_2"', "public.users", "public.logs", "public.keyless"]
    tables += ["crm.people", "other.t"]
    db.execute("CREATE SCHEMA crm", "CREATE SCHEMA other")
    for table in tables:
        key = "" if "keyless" in table else ", PRIMARY KEY (id)"
        db.create_table(table, f"id int, v text{key}")
    options = {
        "dynamicTopic": rf"{name}.people:{name}crm;{name}\.order.*,{name}.USERS,{name}",
        "partitionHash": rf"{name}\.order.*:v^ID^none,{name}.users,{name}\.key.*:$PK$,.*crm\..*:id",
        "partitionsNum": 4,
        "dynamicTopicPartitionNum": f"{name}_orders:6,.*_people:2",
    }
    own = {"database": {"public": name, "crm": f"{name}crm"}, "flatMessage": flat}
    pipeline.configure({"tables.include": ["public.*", "crm.*", "other.*"]})
    pipeline.configure({"kafka.topic": f"{name}.rest", "kafka.canal": options | own})
    pipeline.configure({"kafka.canal.rowsPerMessage": 5})
    pipeline.run_once()
    for table in tables:
        fill(db, 30, table)
        db.execute(f"UPDATE {table} SET v = NULL WHERE id < 9", f"DELETE FROM {table} WHERE id > 9")
    db.execute("TRUNCATE orders")
    pipeline.run_once()
    topics = {t[len(name) :]: n for t, n in pipeline.kafka.topics().items() if t.startswith(name)}
    assert topics == {"": 4, "_orders": 6, "_order_2": 4, "_users": 4, "_people": 3, "_rest": 4}
    records = [record for end in topics for record in pipeline.kafka.read(name + end)]
    assert {(r.topic, r.raw_key) for r in records} == {(name + end, None) for end in topics}
    assert_routed_as_by_canal(records, topic=f"{name}.rest", **options)


def test_canal_turns_our_packets_into_our_flat_messages(db: Database, make_pipeline: Any) -> None:
    needs_truncate(db)
    columns = create_typed_table(db, EVERYWHERE)
    flat, packed = make_pipeline(db), make_pipeline(db)
    for pipeline in (flat, packed):
        options = {"flatMessage": pipeline is flat, "rowsPerMessage": 9, "partition": 1}
        pipeline.configure({"kafka.canal": options})
        pipeline.run_once()
    values = ", ".join(sql for _, sql, _ in columns.values())
    db.execute(
        f"INSERT INTO t VALUES (1, {values}), (2, {values})",
        "UPDATE t SET c0_0 = NULL, c1_0 = id",
        "UPDATE t SET id = id + 2, c0_0 = true",
        "DELETE FROM t",
        "TRUNCATE t",
    )
    for pipeline in (flat, packed):
        pipeline.run_once()
    unstamped = {"id": 0, "ts": 0}
    ours = [record.value | unstamped for record in flat.records()]
    assert [len(message["data"] or []) for message in ours] == [2, 2, 1, 1, 2, 0]
    assert [message | unstamped for (message,) in read_with("packets", packed.records())] == ours
    assert {record.partition for record in flat.records() + packed.records()} == {1}


@BOTH_FORMS
def test_verify_and_resync_read_shared_records(
    db: Database, pipeline: Pipeline, flat: bool
) -> None:
    db.create_table(columns="id int PRIMARY KEY, v text, state text DEFAULT 'b'")
    fill(db, 200)
    options = {"partitionHash": r".*\..*:v^state", "partitionsNum": 5, "flatMessage": flat}
    types = [{"match": "public.t", "column": "state", "mysqlType": "enum('a','b')"}]
    pipeline.configure({"snapshot.mode": "Initial", "kafka.canal": options})
    pipeline.configure({"kafka.canal.rowsPerMessage": 16, "kafka.canal.types": types})
    pipeline.run_once()
    db.execute(
        r"UPDATE t SET v = E'\"\\\n\x01北😀' || id WHERE id % 2 = 0;"
        "DELETE FROM t WHERE id < 50; INSERT INTO t SELECT generate_series(1, 30);"
        "UPDATE t SET id = -id WHERE id % 3 = 0; UPDATE t SET state = 'a' WHERE id > 150"
    )
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 0)
    with behind_the_stream(pipeline):
        db.execute(
            "DELETE FROM t WHERE id BETWEEN 100 AND 129",
            r"INSERT INTO t SELECT g, E'\t新' || g FROM generate_series(301, 340) g",
            "UPDATE t SET state = 'b' WHERE id > 190",
        )
    assert differences(pipeline) == (40, 20, 7)
    sent = len(pipeline.records())
    pipeline.configure({"request": {"id": "1", "action": "Resync"}})
    pipeline.run_once()
    assert differences(pipeline) == (0, 0, 0)
    repairs = pipeline.records()[sent:]
    assert 0 < len(repairs) < 67
    assert all(map(is_copied, repairs))
    assert_routed_as_by_canal(repairs, topic=pipeline.topic(), **options)


def test_a_topic_with_too_few_partitions_stops_the_pipeline(stopped: Pipeline) -> None:
    stopped.configure({"kafka.canal": {"partitionHash": BY_KEY, "partitionsNum": 4}})
    text = stopped.spawn().fails_with("TooFewPartitions")
    assert f"4 partitions of the topic {stopped.topic()}, which has 3" in text
    stopped.configure({"kafka.canal": {"nullKey": True}})
    stopped.run_once()
    assert [(r.row["id"], r.key, r.partition) for r in stopped.records()] == [("1", None, 0)]

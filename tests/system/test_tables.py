"""Which tables are streamed, under which names, and at no cost to the application."""

import re
import secrets
from collections.abc import Callable

import pytest

from harness.database import Database, quote
from harness.load import Load
from harness.pipeline import Pipeline
from harness.publications import needs_partitions
from harness.source import Source
from harness.worker import Worker


def test_include_and_exclude(db: Database, pipeline: Pipeline) -> None:
    db.execute("CREATE SCHEMA shop")
    taken = ["public.users", "public.order_a", 'public."Order_B"', "shop.items", 'public."Exact"']
    left = ["public.order_old", "public.orderxa", "public.other", "shop.users", "public.exact"]
    for table in taken + left:
        db.create_table(table, full=table in taken)
    pipeline.configure(
        {
            "tables.include": ["PUBLIC.Users", "public.order_*", "*.items", 'public."Exact"'],
            "tables.exclude": ["*.*_old"],
        }
    )
    worker = pipeline.start()
    for table in taken + left:
        db.insert(1, table=table)
    pipeline.catch_up()
    names = {table.replace('"', "") for table in taken}
    assert db.published_tables() == names
    assert pipeline.topics() == {pipeline.topic(*reversed(name.split("."))) for name in names}
    assert all(len(pipeline.kafka.read(topic)) == 1 for topic in pipeline.topics())
    assert "publishing shop.items" in worker.log


def test_a_changed_selection_takes_effect_at_the_next_start(
    db: Database, stopped: Pipeline
) -> None:
    stopped.run_once()
    db.create_table("u")
    stopped.configure({"tables.exclude": ["public.t"]})
    stopped.start()
    db.insert(2)
    db.insert(3, table="u")
    assert (stopped.ids("t"), stopped.ids("u")) == ([1], [3])
    assert db.published_tables() == {"public.u"}


def test_names_that_need_quotes(
    source: Source, make_pipeline: Callable[[Database], Pipeline]
) -> None:
    marks = "" if source.admin.is_opengauss else "- 库 '"  # It refuses these in a database's name.
    db = source.create_database(f"VastCDC_Test{marks}{secrets.token_hex(4)}")
    tables = ["MyTable", "order", "a.b", 'it\'s "x"', "订单", "用户"]
    db.execute('CREATE SCHEMA "My Shop"')
    for table in tables:
        db.create_table(f'"My Shop".{quote(table)}', '"Id" int PRIMARY KEY, "名 ""称""" text')
    pipeline = make_pipeline(db)
    pipeline.configure({"tables.include": ['"My Shop".*'], "source.publication.name": "My'Pub"})
    pipeline.start()
    db.execute(*(f"""INSERT INTO "My Shop".{quote(t)} VALUES (1, '值')""" for t in tables))
    pipeline.catch_up()
    topics = {}
    for topic in pipeline.topics():
        (record,) = pipeline.kafka.read(topic)
        assert (record.key, record.row) == ({"Id": "1"}, {"Id": "1", '名 "称"': "值"})
        assert record.value["database"] == "My Shop"
        topics[record.value["table"]] = topic.removeprefix(pipeline.topic("", "My_Shop"))
    assert sorted(topics) == sorted(tables)
    assert [topics[table] for table in tables[:4]] == ["MyTable", "order", "a_b", "it_s__x_"]
    assert db.publications() == ["My'Pub"]


def test_two_tables_cannot_share_a_topic_by_accident(db: Database, pipeline: Pipeline) -> None:
    db.create_table('"a b"')
    db.create_table("a_b")
    text = pipeline.spawn().fails_with("TopicCollision")
    assert "a b" in text
    assert "a_b" in text
    assert db.slots() == []


@pytest.mark.parametrize("include", [["public.nothing_*"], ["public.t", "public.nothing_*"]])
def test_a_pattern_that_matches_no_table(
    db: Database, pipeline: Pipeline, include: list[str]
) -> None:
    db.create_table()
    pipeline.configure({"tables.include": include})
    assert "public.nothing_*" in pipeline.spawn().fails_with("NoTableMatches")
    assert (db.slots(), db.publications(), pipeline.position()) == ([], [], 0)


def test_check_prints_statements_that_work(db: Database, pipeline: Pipeline) -> None:
    db.create_table(full=False)
    db.create_table('"No Key"', "id int", full=False)
    text = pipeline.spawn().fails_with("TableRefused")
    assert (db.slots(), db.published_tables(), db.replica_identity("t")) == ([], set(), "d")
    statements = re.findall(r"ALTER TABLE .+? REPLICA IDENTITY FULL", text)
    assert len(statements) == 2
    db.execute(*statements)
    pipeline.run_once()
    assert db.published_tables() == {"public.t", "public.No Key"}


def test_set_full_alters_only_the_chosen_tables(db: Database, pipeline: Pipeline) -> None:
    db.create_table(full=False)
    db.create_table("other", full=False)
    pipeline.configure({"tables.replicaIdentity": "SetFull", "tables.include": ["public.t"]})
    pipeline.start()
    db.execute("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = 'b'")
    assert pipeline.records()[1].value["old"] == [{"v": "a"}]
    assert (db.replica_identity("t"), db.replica_identity("other")) == ("f", "d")


def test_key_only_invents_no_old_values(db: Database, pipeline: Pipeline) -> None:
    db.create_table(full=False)
    pipeline.configure({"tables.replicaIdentity": "KeyOnly"})
    pipeline.start()
    db.execute("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = 'b'", "UPDATE t SET id = 2")
    db.execute("DELETE FROM t")
    assert [(record.row, record.value["old"]) for record in pipeline.records()[1:]] == [
        ({"id": "1", "v": "b"}, [{}]),
        ({"id": "1"}, None),
        ({"id": "2", "v": "b"}, None),
        ({"id": "2"}, None),
    ]
    assert db.replica_identity("t") == "d"


@pytest.mark.parametrize(
    "definition",
    [
        "CREATE TABLE t (id int, v text)",
        "CREATE TABLE t (id int PRIMARY KEY, v text); ALTER TABLE t REPLICA IDENTITY NOTHING",
        "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text)",
    ],
    ids=["no key", "identity nothing", "deferrable key"],
)
def test_a_table_whose_updates_would_fail_is_not_published(
    db: Database, pipeline: Pipeline, definition: str
) -> None:
    db.execute(definition, "INSERT INTO t VALUES (1, 'a')")
    pipeline.configure({"tables.replicaIdentity": "KeyOnly"})
    assert "public.t" in pipeline.spawn().fails_with("TableRefused")
    db.execute("UPDATE t SET v = 'b'", "DELETE FROM t")
    assert db.published_tables() == set()


def test_an_old_row_that_is_not_whole_is_reported(db: Database, stopped: Pipeline) -> None:
    db.execute("ALTER TABLE t REPLICA IDENTITY DEFAULT", "UPDATE t SET v = 'b'")
    db.execute("ALTER TABLE t REPLICA IDENTITY FULL")
    assert "OldRowIncomplete: public.t" in stopped.run_once().log
    update = stopped.records()[1]
    assert (update.row, update.value["old"]) == ({"id": "1", "v": "b"}, [{}])


def create_partitioned_table(db: Database) -> None:
    needs_partitions(db)
    head = "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id)"
    if db.is_opengauss:
        parts = "PARTITION p1 VALUES LESS THAN (10), PARTITION p2 VALUES LESS THAN (20)"
        db.execute(f"{head} ({parts}) ENABLE ROW MOVEMENT")
    else:
        db.execute(head, "CREATE TABLE p1 PARTITION OF t FOR VALUES FROM (0) TO (10)")
        db.execute("CREATE TABLE p2 PARTITION OF t FOR VALUES FROM (10) TO (20)")


def test_partitions_arrive_under_the_name_of_their_parent(db: Database, pipeline: Pipeline) -> None:
    create_partitioned_table(db)
    pipeline.configure({"tables.replicaIdentity": "SetFull"})
    worker = pipeline.start()
    db.execute("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = 'b'", "UPDATE t SET id = 11")
    if db.is_opengauss:
        db.execute("ALTER TABLE t ADD PARTITION p3 VALUES LESS THAN (30)")
    else:
        db.execute("CREATE TABLE p3 PARTITION OF t FOR VALUES FROM (20) TO (30)")
        worker.wait_for("the new partition's identity", lambda: db.replica_identity("p3") == "f")
    db.execute("INSERT INTO t VALUES (21, 'c')", "DELETE FROM t WHERE id = 21")
    records = pipeline.records()
    assert [(r.value["type"], r.row["id"], r.row["v"], r.value["old"]) for r in records] == [
        ("INSERT", "1", "a", None),
        ("UPDATE", "1", "b", [{"v": "a"}]),
        ("DELETE", "1", "b", None),
        ("INSERT", "11", "b", None),
        ("INSERT", "21", "c", None),
        ("DELETE", "21", "c", None),
    ]
    assert {record.value["table"] for record in records} == {"t"}
    assert pipeline.topics() == {pipeline.topic()}


def test_check_looks_at_each_partition(db: Database, pipeline: Pipeline) -> None:
    if db.is_opengauss:
        pytest.skip("partitions have no replica identity of their own here")
    create_partitioned_table(db)
    db.execute("ALTER TABLE t REPLICA IDENTITY FULL", "ALTER TABLE p1 REPLICA IDENTITY FULL")
    text = pipeline.spawn().fails_with("TableRefused")
    assert re.findall(r'ALTER TABLE \S+\."?(\w+)"? REPLICA', text) == ["p2"]


def test_a_table_created_later_is_taken_up(
    db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    db.create_table("later")
    worker.wait_for_log("publishing public.later")
    db.insert(1, table="later")
    assert pipeline.ids("later") == [1]


def test_a_new_table_that_cannot_be_served_stalls_nothing(
    db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    db.create_table("keyless", "id int", full=False)
    worker.wait_for_log("TableLeftOut")
    db.execute("INSERT INTO keyless VALUES (1)", "UPDATE keyless SET id = 2")
    db.insert(1)
    assert pipeline.ids() == [1]
    assert db.published_tables() == {"public.t"}
    worker.stop()
    worker = pipeline.start()
    db.execute("ALTER TABLE keyless REPLICA IDENTITY FULL")
    worker.wait_for_log("publishing public.keyless")


def test_a_dropped_table_stalls_nothing(db: Database, pipeline: Pipeline) -> None:
    db.create_table()
    db.create_table("brief")
    pipeline.run_once()
    db.insert(1, table="brief")
    db.execute("DROP TABLE brief")
    db.insert(2)
    pipeline.run_once()
    assert [record.value["type"] for record in pipeline.records("brief")] == ["INSERT", "DELETE"]
    assert pipeline.ids() == [2]


def test_a_table_is_added_only_between_the_transactions_of_its_writers(
    db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    """Added in the middle of one, both kinds of server drop its later rows in silence."""
    db.create_table("busy", full=False)
    worker.wait_for_log("TableLeftOut")
    worker.stop()
    db.execute("ALTER TABLE busy REPLICA IDENTITY FULL")
    locks = "SELECT 1 FROM pg_locks WHERE relation = 'busy'::regclass AND NOT granted"
    with db.another_session() as writer:
        writer.execute("BEGIN", "INSERT INTO busy VALUES (-1)")
        worker = pipeline.spawn()
        worker.wait_for("it to wait for the writer", lambda: db.rows(locks))
        # The application must not queue behind a lock that the worker cannot get.
        db.execute("SET statement_timeout = '30s'", "INSERT INTO busy VALUES (-2)")
        assert db.published_tables() == {"public.t"}
        writer.execute("COMMIT")
        worker.wait_for_log("publishing public.busy")
        worker.wait_for_log("finished reading public.busy")
        writer.insert(1, 2, table="busy")
    assert pipeline.ids("busy") == [-2, -1, 1, 2]


def test_a_table_added_under_load_has_no_holes(
    db: Database, pipeline: Pipeline, worker: Worker
) -> None:
    db.create_table("busy")
    with Load(db, "busy") as load:
        worker.wait_for_log("finished reading public.busy")
        load.wait_for_more()
    assert set(pipeline.ids("busy")) == set(load.ids)  # A later round may bring a row again.

"""Each kind of row change becomes the right Canal message."""

import re
import time

import pytest

from harness.database import Database
from harness.pipeline import Pipeline
from harness.publications import needs_truncate


def test_insert_update_delete_and_truncate(db: Database, pipeline: Pipeline) -> None:
    needs_truncate(db)
    db.create_table("orders", "id bigint PRIMARY KEY, qty int, note varchar(50)")
    pipeline.start()
    began = time.time() * 1000
    db.execute(
        "INSERT INTO orders VALUES (1001, 2, NULL)",
        "UPDATE orders SET qty = 3, note = 'null'",
        "DELETE FROM orders",
        "TRUNCATE orders",
    )
    records = pipeline.records("orders")
    messages = [record.value for record in records]
    for message in messages:
        assert list(message) == sorted(message)
        # The server's clock may be another machine's.
        assert abs(message.pop("es") - began) < 600_000
        assert began - 1 <= message.pop("ts") <= time.time() * 1000 + 1
        assert isinstance(message.pop("id"), int)
    common = {"database": "public", "table": "orders", "gtid": "", "old": None}
    row_change = common | {
        "isDdl": False,
        "sql": "",
        "pkNames": ["id"],
        "mysqlType": {"id": "bigint", "qty": "int", "note": "varchar(50)"},
        "sqlType": {"id": -5, "qty": 4, "note": 12},
    }
    updated = [{"id": "1001", "qty": "3", "note": "null"}]
    assert messages == [
        row_change | {"type": "INSERT", "data": [{"id": "1001", "qty": "2", "note": None}]},
        row_change | {"type": "UPDATE", "data": updated, "old": [{"qty": "2", "note": None}]},
        row_change | {"type": "DELETE", "data": updated},
        common
        | dict.fromkeys(["data", "pkNames", "mysqlType", "sqlType"])
        | {"type": "TRUNCATE", "isDdl": True, "sql": "TRUNCATE TABLE `orders`"},
    ]
    assert [record.raw_key for record in records] == [b'{"id":"1001"}'] * 3 + [None]
    assert records[-1].partition == 0


@pytest.mark.usefixtures("worker")
def test_old_holds_only_what_changed(db: Database, pipeline: Pipeline) -> None:
    db.execute("INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = 'a'", "UPDATE t SET v = 'b'")
    _, same, changed = pipeline.records()
    assert same.value["old"] == [{}]
    assert changed.value["old"] == [{"v": "a"}]


def test_keys_of_several_columns_and_of_none(db: Database, pipeline: Pipeline) -> None:
    db.create_table("pairs", "a int, v text, b text, PRIMARY KEY (b, a)")
    db.create_table("keyless", "a int, v text")
    pipeline.start()
    db.execute("INSERT INTO pairs VALUES (1, 'v', '北京')")
    db.execute("INSERT INTO keyless VALUES (1, 'a')", "UPDATE keyless SET v = 'b'")
    (pair,) = pipeline.records("pairs")
    assert pair.raw_key == '{"b":"北京","a":"1"}'.encode()
    assert pair.value["pkNames"] == ["a", "b"]
    _, update = pipeline.records("keyless")
    assert (update.key, update.value["pkNames"], update.value["old"]) == (None, None, [{"v": "a"}])


@pytest.mark.usefixtures("worker")
def test_only_committed_rows_arrive_in_commit_order(db: Database, pipeline: Pipeline) -> None:
    db.execute("BEGIN", "INSERT INTO t VALUES (9)", "ROLLBACK")
    db.execute("BEGIN", "INSERT INTO t VALUES (2)", "SAVEPOINT s", "INSERT INTO t VALUES (8)")
    with db.another_session() as other:
        other.insert(1)
    assert pipeline.ids() == [1]
    db.execute("ROLLBACK TO s", "INSERT INTO t VALUES (3)", "COMMIT")
    records = pipeline.records()
    assert [record.row["id"] for record in records] == ["1", "2", "3"]
    assert all(re.fullmatch("[0-9a-f]{40}", record.position) for record in records)
    assert records[0].commit_end < records[1].commit_end == records[2].commit_end
    assert [int(record.position[24:], 16) for record in records] == [0, 0, 1]


@pytest.mark.usefixtures("worker")
def test_rows_that_share_an_lsn_have_their_own_positions(db: Database, pipeline: Pipeline) -> None:
    db.copy("t (id)", range(2000))
    records = pipeline.records()
    assert [int(record.key["id"]) for record in records] == list(range(2000))
    assert len({record.position for record in records}) == 2000


@pytest.mark.parametrize("identity", ["Check", "KeyOnly"])
def test_an_unchanged_toast_value_is_never_null(
    db: Database, pipeline: Pipeline, identity: str
) -> None:
    db.create_table("t", "id int PRIMARY KEY, n int, v text, a text[]", full=identity == "Check")
    db.execute("ALTER TABLE t ALTER v SET STORAGE EXTERNAL, ALTER a SET STORAGE EXTERNAL")
    pipeline.configure({"tables.replicaIdentity": identity})
    pipeline.start()
    large = "0123456789" * 10_000
    db.execute(f"INSERT INTO t VALUES (1, 0, '{large}', '{{{large}}}')", "UPDATE t SET n = 1")
    insert, update = pipeline.records()
    assert insert.row == {"id": "1", "n": "0", "v": large, "a": f"{{{large}}}"}
    if identity == "Check":
        assert update.value["old"] == [{"n": "0"}]
    if identity == "Check" or db.is_opengauss:
        assert update.row == insert.row | {"n": "1"}
    else:
        assert update.row == {"id": "1", "n": "1"}


def test_each_row_has_the_columns_of_its_own_time(db: Database, stopped: Pipeline) -> None:
    db.execute("ALTER TABLE t ADD n int DEFAULT 7", "INSERT INTO t VALUES (2, 'b')")
    db.execute("ALTER TABLE t DROP v", "ALTER TABLE t RENAME n TO m", "INSERT INTO t VALUES (3, 8)")
    stopped.run_once()
    assert [record.row for record in stopped.records()] == [
        {"id": "1", "v": None},
        {"id": "2", "v": "b", "n": "7"},
        {"id": "3", "m": "8"},
        # The repairs.
        {"id": "1", "m": "7"},
        {"id": "2", "m": "7"},
    ]

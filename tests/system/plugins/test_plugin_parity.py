"""One workload gives the same messages through each plugin as through pgoutput."""

import re
import secrets
from collections.abc import Callable
from typing import Any

import pytest

from harness.copies import is_copied
from harness.database import Database
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_rows_after_ddl
from harness.source import Source
from harness.source_plugins import PLUGINS
from harness.type_cases import EVERYWHERE, MODES, OPENGAUSS, POSTGRES, create_typed_table

MakePipeline = Callable[[Database], Pipeline]
ODD = '"订单 ""x"".y"'
WITH_LSNS = {"includeLsn": True, "includeXids": True, "includeTimestamp": True, "includePk": True}
# What depends on when a worker sent a message, or on the commits that it had seen before.
OF_THE_WORKER = re.compile(rb'"(id|ts)":\d+,|"ts_ms":\d+,"ts_us":\d+,"ts_ns":\d+|"sequence":"[^,]*')

pytestmark = ANY_DIALECT


class Twins:
    """A pipeline of the plugin and one of pgoutput. Both are behind, as after an outage."""

    def __init__(
        self, db: Database, make: MakePipeline, plugin: str, fields: dict[str, Any] | None = None
    ) -> None:
        if not db.has_plugin("pgoutput"):
            pytest.skip("the server has no pgoutput to compare with")
        self.pipelines = [make(db), make(db)]
        self.pipelines[0].configure(PLUGINS[plugin])
        for pipeline in self.pipelines:
            pipeline.configure(fields or {})
            pipeline.run_once()

    def assert_same(self, count: int) -> None:
        ours, theirs = map(self._messages, self.pipelines)
        for one, other in zip(ours, theirs, strict=False):
            assert one == other
        assert (len(ours), len(theirs)) == (count, count)

    @staticmethod
    def _messages(pipeline: Pipeline) -> list[tuple[object, ...]]:
        pipeline.run_once()
        records = [record for topic in pipeline.topics() for record in pipeline.kafka.read(topic)]
        return [
            (
                record.topic.replace(pipeline.name, ""),
                record.position[8:],
                record.raw_key,
                OF_THE_WORKER.sub(b"", record.raw_value or b"").split(b","),
            )
            for record in sorted(records, key=lambda record: record.position)
            if not is_copied(record)
        ]


def require_numbers(db: Database, names: list[str], literals: list[str]) -> list[str]:
    """Makes the columns of `t` that can hold NaN NOT NULL, as wal2json 2.5 needs."""
    numbers = db.column(
        "SELECT attname FROM pg_attribute"
        " WHERE attrelid = 't'::regclass AND atttypid IN (700, 701, 1700)"
    )
    for name in numbers:
        db.execute(f"ALTER TABLE t ALTER {name} SET DEFAULT 0, ALTER {name} SET NOT NULL")
    return [
        "DEFAULT" if name in numbers and sql == "NULL" else sql
        for name, sql in zip(names, literals, strict=True)
    ]


@pytest.mark.parametrize("message_format", ["canal", "debezium", "wal2json"])
def test_types_names_keys_and_large_values(
    db: Database, make_pipeline: MakePipeline, plugin: str, message_format: str
) -> None:
    cases = EVERYWHERE + (OPENGAUSS + MODES["A"] if db.is_opengauss else POSTGRES)
    columns = create_typed_table(db, cases)
    literals = [sql for _, sql, _ in columns.values()]
    if plugin == "wal2json":  # It may hide them, which has a test of its own.
        literals = ["NULL" if re.search("NaN|Infinity", sql) else sql for sql in literals]
        literals = require_numbers(db, list(columns), literals)
    db.execute('CREATE SCHEMA "My types"', """CREATE TYPE "My types".hue AS ENUM ('red')""")
    shape = (
        'a int, "名 ""称" varchar(9), large text, "select" "My types".hue,'
        " twice int GENERATED ALWAYS AS (a * 2) STORED"
    )
    db.create_table(ODD, f'{shape}, PRIMARY KEY ("名 ""称", a)')
    db.create_table("key_only", f"{shape}, PRIMARY KEY (a)", full=False)
    db.create_table("keyless", shape)
    db.create_table("indexed", f"{shape}, b serial", full=False)
    db.execute(
        "CREATE UNIQUE INDEX by_b ON indexed (b)",
        "ALTER TABLE indexed REPLICA IDENTITY USING INDEX by_b",
    )
    fields: dict[str, Any] = {"tables.replicaIdentity": "KeyOnly", "kafka.format": message_format}
    if message_format == "debezium":
        fields["kafka.debezium"] = {
            "topicPrefix": "shop",
            "schemas": True,
            "decimalHandlingMode": "string",
        }
    if message_format == "wal2json":
        fields["kafka.wal2json"] = WITH_LSNS
    twins = Twins(db, make_pipeline, plugin, fields)

    db.execute(
        f"INSERT INTO t VALUES (1, {', '.join(literals)}); INSERT INTO t (id) VALUES (2)",
        "UPDATE t SET id = 3 WHERE id = 1",
        "DELETE FROM t",
    )
    large = secrets.token_hex(8000)
    for table in (ODD, "key_only", "keyless", "indexed"):
        db.execute(
            f"INSERT INTO {table} VALUES (1, 'é''\"', '{large}', NULL), (2, 'null', 'true', 'red')",
            f"""UPDATE {table} SET "select" = 'red'""",
            f"UPDATE {table} SET a = a + 10",
            f"DELETE FROM {table} WHERE a = 11",
        )
    # Each of 5 new keys makes a delete and an insert, and Debezium adds a tombstone to 11 deletes.
    # In the other formats, the row whose large value PostgreSQL leaves out stays one update.
    extra = 11 if message_format == "debezium" else 0 if db.is_opengauss else -1
    twins.assert_same(5 + 4 * 7 + 5 + extra)


def test_rows_have_the_names_and_columns_of_their_own_time(
    db: Database, make_pipeline: MakePipeline, plugin: str
) -> None:
    needs_rows_after_ddl(db)
    db.create_table("t", "id int PRIMARY KEY, v varchar(5), n numeric(8,4) NOT NULL, gone date")
    db.create_table("dropped", "v varchar(7), id int PRIMARY KEY")
    db.create_table("emptied")
    twins = Twins(db, make_pipeline, plugin)
    db.execute(
        "INSERT INTO t VALUES (1, 'a', 1.2345, '2024-03-01'), (2, 'b', 2, NULL)",
        "ALTER TABLE t DROP COLUMN gone",
        "DELETE FROM t WHERE id = 2",
        "ALTER TABLE t ADD COLUMN added bigint; UPDATE t SET added = 7",
        "ALTER TABLE t ALTER COLUMN v TYPE varchar(50)",
        "UPDATE t SET v = 'much longer'",
        "ALTER TABLE t ALTER COLUMN added TYPE text",
        "ALTER TABLE t RENAME COLUMN added TO renamed",
        "UPDATE t SET renamed = 'seven'",
        "INSERT INTO dropped VALUES ('a', 1)",
        "DELETE FROM dropped",
        "DROP TABLE dropped",
        "TRUNCATE emptied; INSERT INTO emptied VALUES (1, 'a')",
    )
    twins.assert_same(10)


def test_partitions_come_under_their_root(
    db: Database, make_pipeline: MakePipeline, plugin: str
) -> None:
    if db.is_opengauss:
        db.execute(
            "CREATE TABLE t (id int PRIMARY KEY, v varchar(5)) PARTITION BY RANGE (id) (PARTITION"
            " low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (99)) ENABLE ROW MOVEMENT"
        )
    else:
        db.execute(
            "CREATE TABLE t (id int PRIMARY KEY, v varchar(5)) PARTITION BY RANGE (id)",
            "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10)",
            "CREATE SCHEMA other",
            "CREATE TABLE other.high (v varchar(5), id int PRIMARY KEY)",
            "ALTER TABLE t ATTACH PARTITION other.high FOR VALUES FROM (10) TO (20)",
        )
    twins = Twins(db, make_pipeline, plugin, {"tables.replicaIdentity": "SetFull"})
    db.execute("INSERT INTO t VALUES (1, 'a'), (11, 'b')", "UPDATE t SET id = 12 WHERE id = 1")
    if db.is_opengauss:
        return twins.assert_same(4)
    db.execute(
        "CREATE TABLE later PARTITION OF t FOR VALUES FROM (20) TO (30)",
        "INSERT INTO t VALUES (21, 'c'), (2, 'd')",
        "DROP TABLE low",
        "TRUNCATE later",
        "ALTER TABLE t DETACH PARTITION other.high",
        "INSERT INTO other.high VALUES ('e', 13)",
        "TRUNCATE t",
    )
    return twins.assert_same(7)


@pytest.mark.parametrize("encoding", ["GBK", "EUC_CN", "SQL_ASCII"])
def test_chinese_encodings(
    source: Source, make_pipeline: MakePipeline, plugin: str, encoding: str
) -> None:
    if encoding == "GBK" and not source.admin.is_opengauss:
        pytest.skip("PostgreSQL cannot store GBK")
    db = source.create_database(encoding=encoding)
    # In GBK, the second byte of 淺 is a backslash.
    text, name = ("张三", "姓名") if encoding == "EUC_CN" else ("张淺", "姓淺")
    value, fields = f"'{text}'", {}
    if encoding == "SQL_ASCII":
        value = f"convert_from(decode('{text.encode('gbk').hex()}', 'hex'), 'SQL_ASCII')"
        name, fields = "plain", {"source.encoding": "GBK"}
    db.create_table(f'"{name}"', f'id int PRIMARY KEY, "{name}" text')
    twins = Twins(db, make_pipeline, plugin, fields)
    db.execute(f"""INSERT INTO "{name}" VALUES (1, {value} || '"''')""", f'DELETE FROM "{name}"')
    twins.assert_same(2)
    ours = twins.pipelines[0]
    assert ours.kafka.read(*ours.topics())[0].row == {"id": "1", name: text + "\"'"}


@pytest.mark.parametrize(
    ("encoding", "codes"),
    [
        ("EUC_CN", "a1a4a1aa"),
        ("EUC_JP", "ada18fb0a1"),
        ("GBK", "aaa1a2e3"),
        ("GB18030", "a8bca6d9"),
    ],
)
def test_codes_on_which_iconv_and_the_server_differ(
    source: Source, make_pipeline: MakePipeline, plugin: str, encoding: str, codes: str
) -> None:
    if encoding.startswith("GB") != source.admin.is_opengauss:
        pytest.skip("only openGauss stores GBK and GB18030, and two encodings a server are enough")
    db = source.create_database(encoding=encoding)
    db.create_table()
    pipeline = make_pipeline(db)
    pipeline.configure(PLUGINS[plugin])
    pipeline.run_once()
    db.execute(f"INSERT INTO t VALUES (1, convert_from(decode('{codes}', 'hex'), '{encoding}'))")
    pipeline.run_once()
    assert [record.row["v"] for record in pipeline.records()] == db.column("SELECT v FROM t")


def test_a_code_that_the_server_cannot_convert_is_a_bad_row(
    source: Source, make_pipeline: MakePipeline, plugin: str
) -> None:
    db = source.create_database(encoding="EUC_CN")
    db.create_table()
    pipeline = make_pipeline(db)
    pipeline.configure(PLUGINS[plugin] | {"onBadRow": "DeadLetter"})
    pipeline.run_once()
    unassigned = "convert_from(decode('aaa1', 'hex'), 'EUC_CN')"
    db.execute(f"INSERT INTO t VALUES (1, '张' || {unassigned}), (2, '张')")
    assert "BadText" in pipeline.run_once().log
    assert [record.row for record in pipeline.records()] == [{"id": "2", "v": "张"}]

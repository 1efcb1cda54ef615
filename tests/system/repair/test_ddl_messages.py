"""Canal's DDL messages and the schema-change topic. tests/ddl applies the former to MariaDB."""

import base64
import subprocess
from typing import Any

from harness.database import Database
from harness.kafka import Record
from harness.marks import ANY_DIALECT
from harness.pipeline import Pipeline
from harness.publications import needs_truncate
from harness.repairs import sent_by_a_run

pytestmark = ANY_DIALECT

# Each with the messages that a real Canal sends for its like in MySQL.
STORY = {
    "CREATE TABLE t1 (id bigint PRIMARY KEY, amount decimal(8,2));"
    " ALTER TABLE t1 REPLICA IDENTITY FULL": "CREATE t1",
    "INSERT INTO t1 VALUES (1, 1)": "INSERT t1",
    "ALTER TABLE t1 ADD COLUMN reason varchar(20) NOT NULL DEFAULT 'none'": "ALTER t1",
    "INSERT INTO t1 (id, amount) VALUES (2, 2)": "INSERT t1",
    "ALTER TABLE t1 RENAME COLUMN reason TO why": "ALTER t1",
    "CREATE INDEX ix_why ON t1 (why)": "CINDEX t1",
    "DROP INDEX ix_why": "DINDEX t1",
    "ALTER TABLE t1 DROP COLUMN why": "ALTER t1",
    "TRUNCATE TABLE t1": "TRUNCATE t1",
    "ALTER TABLE t1 RENAME TO t2": "RENAME t2",
    "DROP TABLE t2": "ERASE t2",
}
DDL_FIELDS = "data database es gtid id isDdl mysqlType old pkNames sql sqlType table ts type"


def everything(pipeline: Pipeline) -> list[Record]:
    records = [record for topic in pipeline.topics() for record in pipeline.kafka.read(topic)]
    return sorted(records, key=lambda record: record.position)


def schema_changes(pipeline: Pipeline) -> list[Any]:
    return [record.value for record in pipeline.kafka.read(f"{pipeline.name}-ddl")]


def test_the_messages_are_those_of_canal(db: Database, pipeline: Pipeline) -> None:
    needs_truncate(db)
    db.create_table("t")
    pipeline.configure({"kafka.canal.ddl": True, "snapshot.repair": []})
    pipeline.run_once()
    for statement in STORY:
        db.execute(statement)
        pipeline.run_once()
    records = [record for record in everything(pipeline) if record.value["table"] != "t"]
    assert [f"{r.value['type']} {r.value['table']}" for r in records] == list(STORY.values())
    ddl = [record for record in records if record.value["isDdl"]]
    assert len(ddl) == 9
    for record in ddl:
        assert list(record.value) == DDL_FIELDS.split()
        nulls = [name for name, value in record.value.items() if value is None]
        assert nulls == ["data", "mysqlType", "old", "pkNames", "sqlType"]
        assert record.partition == 0
    assert [record.value["sql"] for record in ddl[2:]] == [
        "ALTER TABLE `t1` CHANGE COLUMN `reason` `why` varchar(20) NULL",
        "CREATE INDEX `ix_why` ON `t1` (`why`)",
        "DROP INDEX `ix_why` ON `t1`",
        "ALTER TABLE `t1` DROP COLUMN `why`",
        "TRUNCATE TABLE `t1`",
        "RENAME TABLE `t1` TO `t2`",
        "DROP TABLE `t2`",
    ]


def test_ddl_comes_before_the_first_row_that_needs_it(db: Database, copied: Pipeline) -> None:
    copied.configure({"kafka.canal.ddl": True})
    db.execute(
        "INSERT INTO t VALUES (4, 'a'); ALTER TABLE t ADD c int; INSERT INTO t VALUES (5, 'b', 1)"
    )
    copied.run_once()
    assert [r.value["type"] for r in copied.records()[3:]] == ["INSERT", "ALTER", "INSERT"]


def test_rows_that_consumers_took_along_to_a_new_name_are_still_repaired(
    db: Database, copied: Pipeline
) -> None:
    copied.configure({"kafka.canal.ddl": True, "kafka.canal.truncate": False})
    copied.configure({"source.resyncAfterDdl": False})  # It would take rewritten rows for new ones.
    db.execute("ALTER TABLE t RENAME TO t2")
    copied.run_once()
    db.execute("ALTER TABLE t2 ALTER v TYPE text USING 'x'")
    assert sent_by_a_run(copied, "t2") == ["UPDATE 1", "UPDATE 2", "UPDATE 3"]


def test_by_default_there_is_none(db: Database, copied: Pipeline) -> None:
    db.execute("ALTER TABLE t ADD c int", "CREATE INDEX ix ON t (c)")
    copied.run_once()
    assert len(copied.records()) == 3


def test_the_schema_change_topic_has_the_columns_after_each_change(
    db: Database, pipeline: Pipeline
) -> None:
    db.create_table()
    pipeline.configure(
        {"kafka.format": "debezium", "kafka.schemaChangeTopic": f"{pipeline.name}-ddl"}
    )
    pipeline.run_once()
    db.execute("ALTER TABLE t ADD c varchar(7)")
    pipeline.run_once()
    db.create_table("t2")
    pipeline.run_once()
    db.execute("DROP TABLE t")
    pipeline.run_once()
    records = schema_changes(pipeline)
    changes = [change for record in records for change in record["tableChanges"]]
    assert [(change["type"], change["id"]) for change in changes] == [
        ("CREATE", '"public"."t"'),
        ("ALTER", '"public"."t"'),
        ("CREATE", '"public"."t2"'),
        ("DROP", '"public"."t"'),
    ]
    table = changes[1]["table"]
    assert table["primaryKeyColumnNames"] == ["id"]
    assert [(c["name"], c["position"], c["length"]) for c in table["columns"]][2:] == [("c", 3, 7)]
    assert records[1]["ddl"].startswith("ALTER TABLE `t` ADD COLUMN `c` varchar(7)")


def test_no_record_shows_a_hidden_column(db: Database, pipeline: Pipeline) -> None:
    db.create_table("t", "id int PRIMARY KEY, secret1 varchar(20) DEFAULT 'secret', secret2 int")
    db.insert(1)
    pipeline.configure(
        {
            "tables.rules": [{"match": "public.t", "dropColumns": ["secret1", "secret2"]}],
            "kafka.canal.ddl": True,
            "kafka.schemaChangeTopic": f"{pipeline.name}-ddl",
        }
    )
    pipeline.run_once()
    for statement in (
        "ALTER TABLE t ALTER secret2 SET DEFAULT 7, ADD shown int",
        "CREATE INDEX ix_secret ON t (id, secret2)",
        *(() if db.is_opengauss else ("CREATE INDEX ON t (id) INCLUDE (secret2)",)),
        "ALTER TABLE t ALTER secret1 TYPE varchar(30)",
        "ALTER TABLE t DROP secret2",
    ):
        db.execute(statement)
        pipeline.run_once()
    records = [record.value for record in pipeline.records()]
    assert [record["type"] for record in records] == ["CREATE", "INSERT", "ALTER"]
    assert len(schema_changes(pipeline)) == 2
    assert "secret" not in str(records + schema_changes(pipeline))
    stored = base64.b64decode(pipeline.checkpoint()["definitions"])
    definitions = subprocess.check_output(["zstd", "--decompress"], input=stored).decode()
    assert ("shown" in definitions, "'secret'" in definitions) == (True, False)

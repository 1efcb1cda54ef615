"""Rows keep the columns of their own time, and what DDL does to rows is repaired."""

import pytest

from harness.copies import is_copied
from harness.mysql import IS_MARIADB, VERSION, MysqlDatabase, MysqlPipeline
from harness.repairs import sent_by_a_run

ALL_UPDATED = ["UPDATE 1", "UPDATE 2", "UPDATE 3"]
OTHER = "CREATE TABLE other LIKE t; INSERT INTO other VALUES (2, 'x'), (4, 'y')"
REPLACED = ["DELETE 1", "DELETE 3", "INSERT 4", "UPDATE 2"]
CASES = {
    "default": ("ALTER TABLE t ADD c int NOT NULL DEFAULT 7", ALL_UPDATED),
    "no default": ("ALTER TABLE t ADD c int NOT NULL", ALL_UPDATED),
    "cut": ("SET sql_mode = ''; ALTER TABLE t MODIFY v char(1)", ALL_UPDATED),
    "swap": (f"{OTHER}; RENAME TABLE t TO old, other TO t", REPLACED),
    "drop": ("DROP TABLE t", ["DELETE 1", "DELETE 2", "DELETE 3"]),
    "maintenance": (
        "OPTIMIZE TABLE t; ALTER TABLE t ENGINE = InnoDB; CREATE INDEX ix ON t (v(9));"
        " ALTER TABLE t ADD c int, MODIFY v mediumtext, COMMENT 'x'; ANALYZE TABLE t",
        [],
    ),
}
# Each must give the definition that the server then has.
STATEMENTS = [
    "CREATE TABLE u (a SERIAL, b NATIONAL CHAR VARYING(9) BINARY COMMENT 'x, y', c BOOL,"
    " d DOUBLE PRECISION(9, 2) UNSIGNED, e FLOAT(30), f DEC, g LONG VARBINARY, h TEXT(70000),"
    " i CHAR(3) CHARACTER SET binary, j ENUM('a ', 'it''s', \"q\\\\\") COLLATE latin1_bin,"
    " `k``` INT(4) ZEROFILL DEFAULT -0, l int AS (c + 1) STORED, CONSTRAINT PRIMARY KEY USING BTREE"
    " (a, b(3) DESC), KEY (c), FULLTEXT f (h)) ENGINE=InnoDB, DEFAULT CHARSET=gbk",
    "ALTER TABLE u ADD (m int, n varchar(3)), ADD COLUMN o bit(3) DEFAULT b'101' FIRST",
    "ALTER TABLE u CHANGE m n bigint, CHANGE n m char(9) AFTER o, ALGORITHM=COPY",
    "ALTER TABLE u DROP e, ADD e year AFTER a, DROP INDEX f, MODIFY d real FIRST",
    "/* a, b */ ALTER /*!50500 TABLE */ u -- c\n DROP PRIMARY KEY, ADD PRIMARY KEY (b, a) # d",
    "ALTER TABLE u ADD p tinytext, DEFAULT CHARACTER SET utf8, ALTER c SET DEFAULT 1",
    "ALTER TABLE u DROP j, CONVERT TO CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
    "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES,REAL_AS_FLOAT';"
    " ALTER TABLE \"u\" ADD \"q\" set('a\\', 'b'), ADD r real; SET sql_mode = DEFAULT",
    "CREATE TABLE w LIKE u; ALTER TABLE w ADD s json, RENAME TO x",
    "CREATE TABLE IF NOT EXISTS x (a int); CREATE UNIQUE INDEX i ON x (n); DROP INDEX i ON x",
    "CREATE TABLE y AS SELECT id, concat(v, 'x') AS w FROM t",
    "ALTER DATABASE CHARACTER SET latin1; CREATE TABLE z (a text, b datetime(3), c time(6))",
    "CREATE VIEW v AS SELECT 1; RENAME TABLE v TO v2;"
    " CREATE TEMPORARY TABLE z (b int); DROP TABLE z",
]
if VERSION != "5.7":
    STATEMENTS.append("ALTER TABLE u RENAME COLUMN c TO cc, DROP l, ADD t int DEFAULT (1 + 2)")
if IS_MARIADB:
    STATEMENTS += [
        "ALTER TABLE u ADD IF NOT EXISTS cc text, DROP IF EXISTS none, ADD IF NOT EXISTS v uuid",
        "SET STATEMENT max_statement_time = 9"
        " FOR CREATE OR REPLACE TABLE y (a inet6 INVISIBLE, b int)",
    ]


@pytest.mark.parametrize("case", CASES)
def test_only_what_differs_is_sent(db: MysqlDatabase, copied: MysqlPipeline, case: str) -> None:
    statements, expected = CASES[case]
    copied.configure({"tables.include": [f"{db.name}.t"]})
    db.execute(statements)
    assert sent_by_a_run(copied) == expected
    assert all(map(is_copied, copied.records()))


def test_rows_between_two_alters_while_the_worker_is_stopped(
    db: MysqlDatabase, copied: MysqlPipeline
) -> None:
    db.execute(
        "CREATE TABLE u (id int PRIMARY KEY, a int, b int)",
        "INSERT INTO u VALUES (1, 10, 20)",
        "ALTER TABLE u MODIFY a int unsigned AFTER b",
        "INSERT INTO u VALUES (2, 20, 4000000000)",
        "ALTER TABLE u CHANGE b c int, ADD d enum('x', 'y') FIRST",
        "INSERT INTO u VALUES ('y', 3, 20, 10)",
        "ALTER TABLE u DROP a",
    )
    copied.run_once()
    assert [record.row for record in copied.records("u") if not is_copied(record)] == [
        {"id": "1", "a": "10", "b": "20"},
        {"id": "2", "b": "20", "a": "4000000000"},
        {"d": "2", "id": "3", "c": "20", "a": "10"},
    ]


def test_statements_are_read_as_the_server_reads_them(
    db: MysqlDatabase, copied: MysqlPipeline
) -> None:
    for statement in STATEMENTS:
        db.execute(statement)
        log = copied.run_once().log
        assert "DefinitionUnknown" not in log, statement
    assert "DefinitionUnknown" not in copied.run_once().log


def test_ddl_that_the_binlog_lacks(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    copied.start()
    db.execute("SET sql_log_bin = 0; ALTER TABLE t ADD c int DEFAULT 7; SET sql_log_bin = 1")
    db.insert(4)
    copied.runs[-1].wait_for_log("TableRepaired")
    assert "DefinitionUnknown" in copied.runs[-1].log
    copied.assert_replay_is_the_table(columns=("id", "v", "c"))


def test_a_hidden_column_stays_hidden_under_another_name(
    db: MysqlDatabase, pipeline: MysqlPipeline
) -> None:
    db.create_table("t", "id int PRIMARY KEY, tel text")
    db.execute("INSERT INTO t VALUES (1, 'private')")
    rule = {"match": f"{db.name}.t", "maskColumns": {"tel": "Redact"}}
    pipeline.configure({"tables.rules": [rule]})
    pipeline.run_once()
    db.execute(
        "ALTER TABLE t CHANGE tel phone text",
        "INSERT INTO t VALUES (2, 'private')",
        "CREATE TABLE copy AS SELECT * FROM t",
        "RENAME TABLE t TO u",
        "INSERT INTO u VALUES (3, 'private')",
    )
    pipeline.run_once()
    everything = [record for topic in pipeline.topics() for record in pipeline.kafka.read(topic)]
    assert "private" not in repr(everything)
    assert set(pipeline.ids("u")) == {1, 2, 3}


def test_canal_gets_the_ddl_in_its_place(db: MysqlDatabase, copied: MysqlPipeline) -> None:
    copied.configure({"kafka.canal.ddl": True})
    db.execute(
        "CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1); ALTER TABLE u ADD c int;"
        " INSERT INTO u VALUES (2, 2); CREATE INDEX ix ON u (c); DROP INDEX ix ON u; DROP TABLE u"
    )
    copied.run_once()
    kinds = [record.value["type"] for record in copied.records("u")]
    assert kinds == ["CREATE", "INSERT", "ALTER", "INSERT", "CINDEX", "DINDEX", "ERASE"]

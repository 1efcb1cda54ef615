"""Canal's DDL messages make a table of the source's own types."""

from harness.mysql import MysqlDatabase, MysqlPipeline

COLUMNS = r"""
    id int(5) zerofill, a varchar(255), b varchar(255), c binary(16), flag boolean,
    amount decimal(12,2) unsigned, ratio float(7,2), note tinytext, body varchar(5000),
    bytes varbinary(4000), state enum('it''s','a\\b','char(1)'), tags set('x','y'), doc json,
    place point, at timestamp(3) NULL, y year, bits bit(9), PRIMARY KEY (id, a, b, c),
    KEY by_note (note(10)), KEY by_bytes (bytes(10)), KEY by_body (body(10), state)"""


def types(db: MysqlDatabase) -> list[tuple[str, str]]:
    return sorted(row[:2] for row in db.rows("SHOW COLUMNS FROM t"))


def test_the_statements_make_the_same_columns(db: MysqlDatabase, pipeline: MysqlPipeline) -> None:
    pipeline.configure({"kafka.canal.ddl": True})
    db.create_table("t", COLUMNS)
    pipeline.run_once()
    db.execute(
        "ALTER TABLE t ADD n mediumint unsigned DEFAULT 7, ADD raw varbinary(4) DEFAULT 'é'",
        "ALTER TABLE t MODIFY note mediumtext",
    )
    pipeline.run_once()
    statements = [record.value["sql"] for record in pipeline.records()]
    assert "PRIMARY KEY (`id`, `a`, `b`, `c`)" in statements[0]
    with MysqlDatabase.create(db.server) as mirror:
        mirror.execute(*statements)
        assert types(mirror) == types(db)

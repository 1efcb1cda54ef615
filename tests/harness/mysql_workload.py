"""Tables with every MySQL type, and changes to them, for the formats' tests."""

from harness.mysql import IS_MARIADB, VERSION, MysqlDatabase

SHAPE = "ST_GeomFromText('{}')"
# For each type, its literals. The rows take them in turn.
TYPES: dict[str, list[str]] = {
    "tinyint": ["-128", "127"],
    "tinyint(1)": ["1", "0", "7"],
    "tinyint unsigned": ["255"],
    "smallint": ["-32768"],
    "smallint unsigned": ["65535"],
    "mediumint": ["-8388608"],
    "mediumint unsigned": ["16777215"],
    "int": ["-2147483648"],
    "int unsigned": ["4294967295"],
    "int(5) zerofill": ["42"],
    "bigint": ["-9223372036854775808"],
    "bigint unsigned": ["9223372036854775807", "0"],
    "decimal": ["-7"],
    "decimal(12,2)": ["12.5", "-12.5", "0"],
    "decimal(5,5) unsigned": [".00012"],
    "decimal(65,30)": ["-" + "9" * 35 + "." + "1" * 30],
    "float": ["1.1", "123456.789", "-1e-10"],
    "float(7,2)": ["3.14"],
    "float unsigned": ["0.1"],
    "double": ["0.30000000000000004", "-1e-300", "1e7"],
    "double(10,3)": ["2.5"],
    "bit(1)": ["1", "0"],
    "bit(9)": ["b'100000010'", "1", "0"],
    "bit(64)": ["x'ff00000000000001'", "2"],
    "year": ["2155", "1901", "0"],
    "date": ["'9999-12-31'", "'1000-01-01'", "'1969-12-31'"],
    "time": ["'23:59:59'", "'00:00:00'"],
    "time(2)": ["'01:02:03.5'"],
    "time(6)": ["'01:02:03.000001'"],
    "datetime": ["'2024-03-01 16:00:00'", "'1700-01-01 00:00:00'"],
    "datetime(3)": ["'2024-03-01 16:00:00.12'", "'1969-12-31 23:59:59.999'"],
    "datetime(6)": ["'2024-03-01 16:00:00.000001'", "'1969-12-31 23:59:59.5'"],
    "timestamp": ["'2024-03-01 16:00:00'"],
    "timestamp(3)": ["'2024-03-01 16:00:00.12'", "'2024-03-01 16:00:00'"],
    "timestamp(6)": ["'2038-01-19 03:14:07.000001'"],
    "char(9)": ["'新 '", "''"],
    "varchar(300)": ["'😀 \\n\"'", "''"],
    "varchar(9) CHARSET gbk": ["'中文'"],
    "varchar(9) CHARSET latin1": ["'€é'"],
    "tinytext": ["'a'"],
    "text": ["'b'"],
    "mediumtext": ["'c'"],
    "longtext": ["'d'"],
    "binary(4)": ["x'fffe0304'", "x'01'"],
    "varbinary(9)": ["x'00ff80'", "''"],
    "tinyblob": ["x'fb'"],
    "blob": ["x'e4b8ad'"],
    "mediumblob": ["x'00'"],
    "longblob": ["x'ff'"],
    "enum('a','b c','新')": ["'b c'", "'none'", "'新'"],
    "set('a','b','c')": ["'a,c'", "''"],
    "json": [
        """'{"a": [1, true, null, 1.5], "b, c": "新: \\\\" \\\\\\\\", "e": {}}'""",
        "'7'",
        """'"a, b"'""",
    ],
    "point": ["POINT(1, 2.5)", "ST_GeomFromText('POINT(3 3)', 4326)"],
    "geometry": ["POINT(1, 2)", "ST_GeomFromText('LINESTRING(0 0, 1 1)', 3857)"],
    "linestring": [SHAPE.format("LINESTRING(0 0, 1 1)")],
    "polygon": [SHAPE.format("POLYGON((0 0, 1 0, 1 1, 0 0))")],
    "multipoint": [SHAPE.format("MULTIPOINT(0 0, 1 1)")],
    "multilinestring": [SHAPE.format("MULTILINESTRING((0 0, 1 1))")],
    "multipolygon": [SHAPE.format("MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)))")],
    "geometrycollection": [SHAPE.format("GEOMETRYCOLLECTION(POINT(1 1))")],
}
if VERSION == "9":
    TYPES["vector(2)"] = ["STRING_TO_VECTOR('[1.1, -2]')"]
if IS_MARIADB:
    TYPES |= {"uuid": ["'123e4567-e89b-12d3-a456-426655440000'"], "inet6": ["'2001:db8::'"]}

ZERO_DATES = {
    f"{kind} {constraint}": literals
    for kind, literals in {
        "date": ["'0000-00-00'", "'2024-02-00'", "'2024-00-01'", "'0000-02-01'"],
        "datetime": ["'0000-00-00 00:00:00'", "'2024-02-00 01:02:03'"],
        "datetime(6)": ["'0000-00-00 00:00:00'"],
        "timestamp": ["0"],
        "timestamp(3)": ["0"],
    }.items()
    for constraint in ("NULL", "NOT NULL")
} | {
    "date NOT NULL DEFAULT '2020-01-01'": ["'0000-00-00'"],
    "date NULL DEFAULT '2020-01-01'": ["'0000-00-00'"],
    "datetime NOT NULL DEFAULT '2020-01-01 00:00:01'": ["'0000-00-00 00:00:00'"],
}
LONG_TIMES = {"time": ["'838:59:59'", "'-838:59:59'"], "time(6)": ["'100:00:00.000001'"]}
DEFAULTS = [
    "int NOT NULL DEFAULT 0",
    "int DEFAULT -5",
    "int(5) zerofill DEFAULT 42",
    "tinyint(1) NOT NULL DEFAULT true",
    "bigint unsigned DEFAULT '7'",
    "decimal(6,2) DEFAULT 1.5",
    "float DEFAULT 1.1",
    "double DEFAULT 2",
    "bit(1) DEFAULT b'1'",
    "bit(9) DEFAULT b'101'",
    "year DEFAULT 2020",
    "date DEFAULT '2020-01-02'",
    "date DEFAULT '0000-00-00'",
    "date NOT NULL DEFAULT '0000-00-00'",
    "time DEFAULT '01:02:03'",
    "datetime DEFAULT '2020-01-02 03:04:05'",
    "datetime(3) DEFAULT CURRENT_TIMESTAMP(3)",
    "datetime NOT NULL DEFAULT CURRENT_TIMESTAMP",
    "timestamp NULL DEFAULT CURRENT_TIMESTAMP",
    "timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP",
    "timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3)",
    "timestamp(3) NULL DEFAULT '2020-01-02 03:04:05.5'",
    "timestamp NOT NULL DEFAULT 0",
    "varchar(9) NOT NULL DEFAULT ''",
    "varchar(9) DEFAULT 'it''s 新'",
    "varchar(9) DEFAULT 5",
    "varchar(9) DEFAULT NULL",
    "varbinary(9) DEFAULT 'ab'",
    "enum('a','b') NOT NULL DEFAULT 'b'",
    "enum('a','b,c','it''s') NOT NULL",
    "set('a','b') DEFAULT 'a,b'",
    "int AS (id * 2) VIRTUAL",
    *([] if VERSION == "5.7" else ["int DEFAULT (1 + 1)", "int NOT NULL DEFAULT (1 + 1)"]),
]


def create(db: MysqlDatabase, table: str, columns: list[str]) -> None:
    """They are named c0, c1 and so on, and follow the key `id`."""
    db.execute("SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'")
    db.execute("SET explicit_defaults_for_timestamp = ON")
    named = ", ".join(f"c{i} {column}" for i, column in enumerate(columns))
    db.create_table(table, f"id int PRIMARY KEY, {named}")


def fill(db: MysqlDatabase, table: str, columns: dict[str, list[str]]) -> None:
    """One statement, whose ids count from 1."""
    rows = [
        ", ".join([str(row + 1), *(each[row % len(each)] for each in columns.values())])
        for row in range(max(map(len, columns.values())))
    ]
    db.execute(f"INSERT INTO {table} VALUES ({'), ('.join(rows)})")

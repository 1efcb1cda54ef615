"""Tables and changes on which our Debezium format is compared with the real connector's."""

import pytest

from harness.database import Database

TYPES = """
CREATE EXTENSION hstore; CREATE EXTENSION citext; CREATE EXTENSION ltree;
CREATE TYPE mood AS ENUM ('sad', '高兴', 'so, so');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN price AS numeric(8,3);
CREATE DOMAIN code AS varchar(5);
CREATE DOMAIN counter AS int;
"""

UUID = "76019d1a-ad2e-4b22-96e9-1a6d6543c818"
STAMPS = ["2024-03-01 16:00:00.123456", "1969-12-31 23:59:59.9985", "2000-01-01 00:00:00"]
TEXTS = ["", "中文 😀", 'a"b\\c/\n\t\x01\x1f\x7f']

# Values by their type. Each type is a column of the tables `optional` and `required`.
VALUES = {
    "boolean": ["t", "f"],
    "smallint": ["-32768", "32767"],
    "integer": ["-2147483648", "0"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "oid": ["4294967295"],
    "real": ["1.5", "1e7", "-0", "NaN", "-Infinity", "3.4e38"],
    "double precision": ["0.1", "1e-4", "123456789.125", "NaN", "Infinity", "5e-324"],
    "numeric(10,2)": ["12.5", "-12.5", "1.28", "-1.28", "0", "-0.01"],
    "numeric(40,0)": ["9" * 40, "-" + "9" * 40, str(-(2**63)), str(2**64), str(-(2**72))],
    "numeric": ["12.50", "1000", "0.000", "-0.000001", "1" + "23" * 30 + ".5"],
    "money": ["12.34", "-1234567.05", "0"],
    "char(5)": ["a", "中文"],
    "varchar(30)": TEXTS,
    "text": TEXTS,
    '"char"': ["x"],
    "citext": ["MiXed"],
    "bytea": ["", "\\x00", "\\xfbff", "\\xfffefd01"],
    "bit(1)": ["1", "0"],
    "bit(10)": ["1000000001", "0000000000", "0000000011"],
    "varbit(20)": ["1", "101000001", ""],
    "varbit": ["1" * 70],
    "date": ["2024-02-29", "1969-12-31", "1700-01-01"],
    "time": ["00:00:00", "12:34:56.789012", "24:00:00", "01:02:03.5"],
    "time(3)": ["12:34:56.789"],
    "timetz": ["16:00:00.25+08", "01:00:00+08", "23:30:00-05:30"],
    "timestamp": STAMPS,
    "timestamp(3)": STAMPS,
    "timestamp(0)": STAMPS,
    "timestamptz": [f"{stamp}+08" for stamp in STAMPS],
    "timestamptz(2)": [f"{stamp}-03:30" for stamp in STAMPS],
    "timestamptz(0)": [f"{stamp}+00" for stamp in STAMPS],
    "interval": ["1 year 2 mons 3 days 4:05:06.5", "0", "-1 mon +2 days -3:00:00.000001", "1000h"],
    "json": ['{"a":  [1, "中"]}'],
    "jsonb": ['{"b": null, "a": 1.50}'],
    "xml": ["<a>b</a>"],
    "uuid": [UUID],
    "inet": ["192.0.2.1", "2001:db8::/32"],
    "cidr": ["192.0.2.0/24"],
    "macaddr": ["08:00:2b:01:02:03"],
    "macaddr8": ["08:00:2b:01:02:03:04:05"],
    "int4range": ["[1,5)", "empty"],
    "int8range": ["[1,)"],
    "numrange": ["(1.5,2.5]"],
    "daterange": ["[2024-01-01,2024-02-01)"],
    "tsrange": ["[2024-01-01 10:00,2024-02-01)"],
    "tstzrange": ["[2024-01-01 10:00+08,)"],
    "tsvector": ["a fat cat"],
    "ltree": ["a.b.c"],
    "hstore": ["", "a=>1", 'a=>NULL, b=>"中\\"y", c=>""'],
    "point": ["(1.5,-2)", "(1e10,0)"],
    "mood": ["高兴", "so, so"],
    "price": ["1.5"],
    "code": ["abc"],
    "counter": ["7"],
    "pair": ['(1,"a b")'],
    "pg_lsn": ["0/16B3748"],
    "tsquery": ["a & b"],
    "boolean[]": ["{t,f,NULL}"],
    "smallint[]": ["{1}"],
    "integer[]": ["{1,NULL,-3}", "{}", "[2:3]={7,8}"],
    "bigint[]": ["{9223372036854775807}"],
    "oid[]": ["{1}"],
    "real[]": ["{1.5,NaN}"],
    "double precision[]": ["{1e100}"],
    "numeric(6,2)[]": ["{1.5,NULL}"],
    "numeric[]": ["{1.50,200}"],
    "text[]": ['{a,"b c","NULL",NULL,"","q\\"\\\\{,}",中}'],
    "varchar(5)[]": ["{a}"],
    "char(3)[]": ["{a}"],
    "bytea[]": ['{"\\\\x01ff"}'],
    "date[]": ["{2024-02-29}"],
    "time[]": ["{12:34:56.789}"],
    "timetz[]": ["{12:34:56+08}"],
    "timestamp[]": [f'{{"{STAMPS[0]}"}}'],
    "timestamptz[]": [f'{{"{STAMPS[0]}+08","{STAMPS[2]}+00"}}'],
    "uuid[]": [f"{{{UUID}}}"],
    "jsonb[]": ['{"{\\"a\\": 1}"}'],
    "inet[]": ["{192.0.2.1}"],
    "int4range[]": ['{"[1,5)"}'],
    "mood[]": ["{sad,高兴}"],
}

# Values at and past the limits of Debezium's forms, which only a nullable column can have.
NON_FINITE = {"numeric(10,2)": ["NaN"], "numeric": ["NaN", "Infinity", "-Infinity"]}
FAR = {
    "timestamp": ["0002-01-01 01:02:03 BC", "12345-06-07 01:02:03"],
    "timestamp(3)": ["1000-01-01"],
}
# Debezium knows these types, and not their arrays.
LONE_ARRAYS = {
    "money[]": ["{1.5}"],
    "interval[]": ["{1 day}"],
    "name[]": ["{a}"],
    "xml[]": ["{<a/>}"],
}
EDGES = {
    "date": ["infinity", "-infinity", "0001-01-01 BC", "12345-06-07", "0044-03-15 BC"],
    "timestamp": ["infinity", "-infinity"],
    "timestamp(3)": ["infinity", "-infinity"],
    "timestamptz": ["infinity", "-infinity", "0002-01-01 01:02:03+00 BC", "12345-06-07 01:02+00"],
    "counter[]": ["{1}"],
    "pair[]": ['{"(1,a)"}'],
    "hstore[]": ['{"a=>1"}'],
    "citext[]": ["{A}"],
    "ltree[]": ["{a.b}"],
}
RARE = {"edges": EDGES, "non_finite": NON_FINITE, "far": FAR, "lone_arrays": LONE_ARRAYS}

# Values that we knowingly send otherwise: the text, Debezium's JSON, and ours.
DIFFERING: dict[str, tuple[str, object, object]] = {
    "name": ("a name", None, "a name"),
    "time[]": ("{00:00:00.123456}", [123000], [123456]),
    "hstore": ("b=>1, aa=>2", '{"aa":"2","b":"1"}', '{"b":"1","aa":"2"}'),
    "integer[]": ("{{1,2},{3,4}}", [None, None], [[1, 2], [3, 4]]),
}

DEFAULTS = [
    "serial", "bigserial", "int GENERATED BY DEFAULT AS IDENTITY", "smallint DEFAULT 3",
    "int DEFAULT -5", "int DEFAULT 1 + 2", "bigint DEFAULT 9223372036854775807",
    "boolean DEFAULT true", "real DEFAULT 1.5", "float8 DEFAULT random()",
    "numeric(6,2) DEFAULT 1.5", "numeric DEFAULT 2.50", "money DEFAULT 1",
    "text DEFAULT '中 \"x\"'", "varchar(40) DEFAULT md5('a')", "char(3) DEFAULT 'a'",
    "text DEFAULT NULL", "jsonb DEFAULT '[]'", "json DEFAULT json_build_object()",
    "uuid DEFAULT gen_random_uuid()", f"uuid DEFAULT '{UUID}'", "mood DEFAULT '高兴'",
    "date DEFAULT CURRENT_DATE", "date DEFAULT '2024-02-29'", "time DEFAULT '01:02:03'",
    "timestamp DEFAULT now()", "timestamp(3) DEFAULT '2024-03-01 16:00:00.5'",
    "timestamptz DEFAULT CURRENT_TIMESTAMP", "timestamptz DEFAULT '2024-03-01 16:00+08'",
    "interval DEFAULT '1 hour'", "bit(1) DEFAULT B'1'", "bit(3) DEFAULT B'101'",
    "bytea DEFAULT 'a'", "int[] DEFAULT '{}'", "inet DEFAULT '192.0.2.1'", "counter DEFAULT 4",
]  # fmt: skip

# What fills each type with a value that is stored out of line.
SERIES = "FROM generate_series(1, 700) n"
LARGE = {
    "text": "repeat('x', 5000)",
    "bytea": "repeat('x', 5000)::bytea",
    "jsonb": "to_jsonb(repeat('x', 5000))",
    "hstore": "hstore('a', repeat('x', 5000))",
    "text[]": "ARRAY[repeat('x', 5000)]",
    "bytea[]": "ARRAY[repeat('x', 5000)::bytea]",
    "integer[]": f"(SELECT array_agg(n) {SERIES})",
    "bigint[]": f"(SELECT array_agg(n) {SERIES})",
    "date[]": f"(SELECT array_agg(date '2000-01-01' + n) {SERIES})",
    "uuid[]": f"(SELECT array_agg(md5(n::text)::uuid) {SERIES})",
    "float8[]": f"(SELECT array_agg(n) {SERIES})",
}
# Without the old row, a type needs a placeholder, which some have only in some modes.
LARGE_TABLES = {
    "large_full": list(LARGE),
    "large": ["text", "jsonb", "hstore", "text[]", "integer[]", "bigint[]", "uuid[]"],
    "large_bytes": ["bytea", "bytea[]"],
    "large_dates": ["date[]"],
}

TABLES = [
    "optional", "required", *RARE, "defaults", *LARGE_TABLES, "texts", "keys", "keyless", "single",
]  # fmt: skip
NAMED = '"销售 Dept"."Order Items"'


def create_tables(db: Database) -> None:
    """With the rows that a snapshot finds."""
    if db.is_postgres_before(14):
        pytest.skip("the workload has values that came with PostgreSQL 14")
    db.execute(TYPES)
    _create(db, "optional", list(VALUES))
    _create(db, "required", list(VALUES), "NOT NULL")
    for table, values in RARE.items():
        _create(db, table, list(values))
    _create(db, "differing", list(DIFFERING))
    _create(db, "defaults", DEFAULTS + [f"{column} NOT NULL" for column in DEFAULTS])
    for table, types in LARGE_TABLES.items():
        _create(db, table, types)
        db.execute(f"ALTER TABLE {table} ADD n int")
        for column in _names(types):
            db.execute(f"ALTER TABLE {table} ALTER {column} SET STORAGE EXTERNAL")
    db.execute(
        'CREATE SCHEMA "销售 Dept"',
        f'CREATE TABLE {NAMED} ("编号" serial, "a ""b""" text DEFAULT \'k\', "1st" date,'
        ' price numeric(6,2) DEFAULT 0, PRIMARY KEY ("a ""b""", price, "编号"))',
        "CREATE TABLE keyless (a int NOT NULL, b text)",
        "CREATE TABLE texts (id text PRIMARY KEY, n int)",
        "CREATE TABLE keys (a uuid DEFAULT gen_random_uuid(), b bytea, c timestamptz DEFAULT now(),"
        " d boolean, e mood, n int, PRIMARY KEY (a, b, c, d, e))",
        "CREATE TABLE single (id int PRIMARY KEY)",
        *(f"ALTER TABLE {t} REPLICA IDENTITY FULL" for t in ("optional", "large_full", "keyless")),
        "INSERT INTO single VALUES (1)",
        f"INSERT INTO {NAMED} DEFAULT VALUES",
    )
    _fill(db, "optional", VALUES, 0)
    _fill(db, "required", VALUES, 0)


def change_tables(db: Database) -> None:
    _fill(db, "optional", VALUES, 10)
    _fill(db, "required", VALUES, 10)
    for table, values in RARE.items():
        _fill(db, table, values, 10)
    _fill(db, "differing", {kind: [text] for kind, (text, _, _) in DIFFERING.items()}, 10)
    for table, types in LARGE_TABLES.items():
        db.execute(
            f"INSERT INTO {table} VALUES (1, {', '.join(LARGE[kind] for kind in types)})",
            f"UPDATE {table} SET n = 1",
            f"UPDATE {table} SET id = 2",
            f"DELETE FROM {table}",
        )
    db.execute(
        "INSERT INTO optional (id) VALUES (20)",
        "UPDATE optional SET id = id WHERE id IN (10, 20)",
        "UPDATE required SET id = id WHERE id = 10",
        "UPDATE optional SET id = 21 WHERE id = 11; UPDATE required SET id = 21 WHERE id = 11",
        "DELETE FROM optional WHERE id = 12; DELETE FROM required WHERE id = 12",
        "INSERT INTO defaults (id, c52) VALUES (1, '')",
        "DELETE FROM defaults",
        f"INSERT INTO {NAMED} VALUES (7, '中\"', '2024-01-01', 1.5)",
        f"UPDATE {NAMED} SET price = 2",
        *(f"INSERT INTO texts VALUES ($v${text}$v$)" for text in TEXTS),
        "INSERT INTO texts SELECT g FROM generate_series(1, 30) g",
        "INSERT INTO keys (b, d, e) VALUES ('ab', true, 'sad')",
        "UPDATE keys SET n = 1; UPDATE keys SET d = false",
        "INSERT INTO keyless VALUES (1, 'a'), (2, NULL)",
        "UPDATE keyless SET b = 'b'",
        "DELETE FROM keyless WHERE a = 1",
        "TRUNCATE keyless, single",
    )


def _names(types: list[str]) -> list[str]:
    return [f"c{number}" for number in range(len(types))]


def _create(db: Database, table: str, types: list[str], constraint: str = "") -> None:
    columns = [
        f"{name} {kind} {constraint}" for name, kind in zip(_names(types), types, strict=True)
    ]
    db.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, {', '.join(columns)})")


def _fill(db: Database, table: str, values: dict[str, list[str]], first_id: int) -> None:
    rows = []
    for number in range(max(map(len, values.values()))):
        texts = [each[number % len(each)] for each in values.values()]
        rows.append(f"({first_id + number}, {', '.join(f'$v${text}$v$' for text in texts)})")
    db.execute(f"INSERT INTO {table} VALUES {', '.join(rows)}")

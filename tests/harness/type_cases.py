"""Values of every type, each with the string that Canal has for it."""

from typing import NamedTuple

from harness.database import Database


class Case(NamedTuple):
    declared: str
    mysql_type: str
    sql_type: int
    values: dict[str, str | None]  # From an SQL expression to the string in the message.


def as_is(*texts: str) -> dict[str, str | None]:
    return {f"'{text}'": text for text in texts}


EVERYWHERE = [
    Case("boolean", "tinyint(1)", -6, {"true": "1", "false": "0"}),
    Case("smallint", "smallint", 5, as_is("-32768")),
    Case("integer", "int", 4, as_is("2147483647")),
    Case("bigint", "bigint", -5, as_is("9007199254740993", "-9223372036854775808")),
    Case("oid", "bigint", -5, as_is("4294967295")),
    Case("numeric(10,2)", "decimal(10,2)", 3, as_is("0.50", "-0.50", "12.00", "0.00", "NaN")),
    Case("money", "decimal(19,2)", 3, {"'-1234.5'": "-1234.50"}),
    Case("real", "float", 7, as_is("0.1", "1.0", "NaN")),
    Case("double precision", "double", 8, as_is("0.1", "0.001", "1.0E7", "-1.5E-7", "1.0E300")),
    Case("double precision", "double", 8, as_is("NaN", "Infinity", "-Infinity")),
    Case("char(5)", "char(5)", 1, as_is("ab", " a")),
    Case("varchar(12)", "varchar(12)", 12, as_is("北京😀", "null", "a ")),
    Case("varchar", "longtext", 2005, as_is("a")),
    Case("text", "longtext", 2005, {r"""E'it''s "q" \\ \n\t\x01'""": 'it\'s "q" \\ \n\t\x01'}),
    Case("bytea", "longblob", 2004, {r"'\x0001225ce9ff'": '\x00\x01"\\\xe9\xff'}),
    Case("bit(3)", "bit(3)", -7, {"B'101'": "5"}),
    Case("varbit(64)", "bit(64)", -7, {f"B'{'1' * 64}'": str(2**64 - 1)}),
    Case("bit(65)", "longtext", 2005, {f"B'{'1' * 65}'": "1" * 65}),
    Case("time(3)", "time(3)", 92, {"'16:00:00.12'": "16:00:00.120"}),
    Case("timetz", "time", 92, {"'16:00:00+08'": "08:00:00"}),
    Case("timestamp(0)", "datetime", 93, as_is("2024-03-01 16:00:00", "infinity", "-infinity")),
    Case("timestamp(3)", "datetime(3)", 93, as_is("2024-03-01 16:00:00.000")),
    Case("timestamp", "datetime", 93, as_is("2024-03-01 16:00:00", "2024-03-01 16:00:00.100000")),
    Case("timestamp", "datetime", 93, as_is("0044-03-15 00:00:00 BC")),
    Case(
        "timestamptz(1)", "timestamp(1)", 93, {"'2024-03-01 6:00:00+08'": "2024-02-29 22:00:00.0"}
    ),
    Case("json", "json", 12, as_is('{"a":[1,null]}')),
    Case("jsonb", "json", 12, as_is('{"a": 9007199254740993}')),
    Case("mood", "enum('sad','glad')", 4, {"'sad'": "1", "'glad'": "2"}),
    Case("uuid", "char(36)", 1, as_is("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")),
    Case("interval", "varchar(64)", 12, as_is("1 year 2 mons 3 days 04:05:06.5")),
    Case("inet", "varchar(64)", 12, as_is("192.0.2.1/24")),
    Case("cidr", "varchar(64)", 12, as_is("192.0.2.0/24")),
    Case("macaddr", "varchar(64)", 12, as_is("08:00:2b:01:02:03")),
    Case("int[]", "longtext", 2005, as_is("{1,NULL,3}")),
    Case("text[]", "longtext", 2005, as_is('{"a,b","NULL",NULL}')),
    Case("int4range", "longtext", 2005, as_is("[1,5)")),
    Case("pair", "longtext", 2005, as_is("(1,a)")),
    Case("point", "longtext", 2005, as_is("(1,2)")),
]
NUMERIC = Case("numeric", "decimal(65,30)", 3, as_is("1234567890123456789012345678901234567890.5"))
DATE = Case("date", "date", 91, as_is("2024-03-01"))
EMPTY = Case("text", "longtext", 2005, as_is(""))
POSTGRES = [
    Case("timestamp", "datetime", 93, as_is("10000-01-01 00:00:00")),
    NUMERIC,
    DATE,
    EMPTY,
    Case("price", "decimal(6,2)", 3, as_is("1.50")),
    Case("xml", "longtext", 2005, as_is("<a/>")),
]
OPENGAUSS = [
    Case("tinyint", "tinyint unsigned", 5, as_is("0", "255")),
    Case("nvarchar2(9)", "varchar(9)", 12, as_is("北京")),
    Case("clob", "longtext", 2005, as_is("long text")),
    Case("raw", "longblob", 2004, {"hextoraw('0001ff')": "\x00\x01\xff"}),
    Case("blob", "longblob", 2004, {"hextoraw('0001ff')": "\x00\x01\xff"}),
    Case("smalldatetime", "datetime", 93, {"'2024-03-01 16:00:40'": "2024-03-01 16:01:00"}),
]
MODES = {
    "A": [
        NUMERIC,
        Case("date", "datetime", 93, {"'2024-03-01'": "2024-03-01 00:00:00"}),
        Case("text", "longtext", 2005, {"''": None}),
    ],
    "B": [DATE, EMPTY],
    "PG": [NUMERIC, DATE, EMPTY],
}


def _for_dolphin(case: Case) -> Case:
    """There some names mean what they do in MySQL."""
    if case.declared == "tinyint":
        return Case("tinyint", "tinyint", -6, as_is("-128", "127"))
    if case.declared.partition("(")[0] == "timestamp":
        return case._replace(declared=f"{case.declared} without time zone")
    if case.declared in ("raw", "blob"):  # The plugins differ in the case of hex digits.
        return case._replace(values={"unhex('000190')": "\x00\x01\x90"})
    return case


def create_typed_table(
    db: Database, cases: list[Case], table: str = "t"
) -> dict[str, tuple[Case, str, str | None]]:
    """A column for each value. Returns each one's case, SQL expression and Canal string."""
    if db.has_dolphin:
        cases = [_for_dolphin(case) for case in cases]
    columns = {
        f"c{number}_{index}": (case, db.literal(case.declared, expression), text)
        for number, case in enumerate(cases)
        for index, (expression, text) in enumerate(case.values.items())
    }
    db.execute("CREATE TYPE mood AS ENUM ('sad', 'glad')", "CREATE TYPE pair AS (a int, b text)")
    if not db.is_opengauss:
        db.execute("CREATE DOMAIN price AS numeric(6,2)")
    declarations = ", ".join(f"{name} {case.declared}" for name, (case, _, _) in columns.items())
    db.create_table(table, f"id int PRIMARY KEY, {declarations}")
    return columns

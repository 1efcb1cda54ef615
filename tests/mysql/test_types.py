"""A value is the same whether it was streamed or copied, and is the one that the server has."""

from collections.abc import Callable

import pytest

from harness.copies import differences
from harness.mysql import IS_MARIADB, VERSION, MysqlDatabase, MysqlPipeline

LONG_JSON = '{"a": [' + ", ".join(['"x"', "70000", "-1"] * 9000) + "]}"
# For each type, literals with their texts in the canal format.
TYPES: dict[str, dict[str, str]] = {
    "tinyint": {"-128": "-128", "127": "127"},
    "tinyint unsigned": {"255": "255"},
    "smallint": {"-32768": "-32768"},
    "mediumint": {"-8388608": "-8388608"},
    "mediumint unsigned": {"16777215": "16777215"},
    "int(5) zerofill": {"42": "42"},
    "bigint": {"-9223372036854775808": "-9223372036854775808"},
    "bigint unsigned": {"18446744073709551615": "18446744073709551615"},
    "decimal(65,30)": {"-" + "9" * 35 + "." + "1" * 30: "-" + "9" * 35 + "." + "1" * 30},
    "decimal(5,5)": {"-.00012": "-0.00012"},
    "decimal(10) zerofill": {"0": "0", "1000000000": "1000000000"},
    "float": {"1.1": "1.1", "123456.789": "123456.79", "3.4e38": "3.4E38"},
    "double": {"0.30000000000000004": "0.30000000000000004", "-1e-300": "-1.0E-300"},
    "float(7,2)": {"3.14": "3.14"},
    "bit(1)": {"1": "1"},
    "bit(9)": {"b'100000001'": "257"},
    "bit(64)": {"x'ffffffffffffffff'": "18446744073709551615"},
    "year": {"2155": "2155", "0": "0000"},
    "date": {f"'{day}'": day for day in ("9999-12-31", "0000-00-00", "2024-02-00")},
    "time": {"'-838:59:59'": "-838:59:59"},
    "time(2)": {"'-00:00:00.01'": "-00:00:00.01", "'-01:02:03.50'": "-01:02:03.50"},
    "time(4)": {"'-10:00:00.0001'": "-10:00:00.0001"},
    "time(6)": {"'100:00:00.000001'": "100:00:00.000001", "'-00:00:01.5'": "-00:00:01.500000"},
    "datetime": {"'0000-00-00 00:00:00'": "0000-00-00 00:00:00"},
    "datetime(3)": {"'2024-03-01 16:00:00.12'": "2024-03-01 16:00:00.120"},
    "timestamp(6) NULL": {"'2038-01-19 11:14:07.000001'": "2038-01-19 03:14:07.000001"},
    "timestamp NULL": {"0": "0000-00-00 00:00:00"},
    "char(100)": {"'新 '": "新"},
    "varchar(300)": {"'😀 '": "😀 ", "''": ""},
    "varchar(9) CHARSET latin1": {"x'80819fe9'": "€\x81Ÿé"},
    "varchar(9) CHARSET gbk": {"'中文'": "中文"},
    "char(9) CHARSET utf16": {"'a😀'": "a😀"},
    "char(9) CHARSET ucs2": {"'Ġ '": "Ġ"},
    "mediumtext": {"repeat('x', 70000)": "x" * 70000},
    "varbinary(9)": {"x'00ff80'": "\x00\xff\x80"},
    "binary(4)": {"x'01020304'": "\x01\x02\x03\x04"},
    "blob": {"x'e4b8ad'": "\xe4\xb8\xad"},
    "enum('a','b')": {"'b'": "2", "'none'": "0"},
    "set('a','b','c','d','e','f','g','h','i')": {"'a,i'": "257", "''": "0"},
    "json": {f"'{text}'": text for text in ('{"a": [1, true, null], "bb": "新"}', "7", LONG_JSON)},
}
if IS_MARIADB:
    UUID = "123e4567-e89b-12d3-a456-426655440000"
    TYPES |= {"uuid": {f"'{UUID}'": UUID}, "inet6": {"'2001:db8::'": "2001:db8::"}}
    TYPES["inet4"] = {"'10.0.0.0'": "10.0.0.0"}
# Here only the two paths are compared.
OTHERS = {
    "point": ["POINT(1, 2)"],
    "binary(3)": ["x'01'"],
    "int AS (id * 2) VIRTUAL": ["DEFAULT"],
    "json": [
        "JSON_ARRAY(1e20, 1.5e-7, 1e15, 1e14, 1e-15, 1e-16, 0.1e0, 2e0, 1.50, -0e0,"
        " 12345678901234567890, 1234567890123456.7e0)",
        "JSON_OBJECT('k\\n', '\\\\\"/\\0\\b\\t\x7f', 'd', DATE '2024-03-01', 't', TIME '-01:02:03',"
        " 'e', TIMESTAMP '2024-03-01 16:00:00.5')",
    ],
}
if not IS_MARIADB:
    TYPES["varchar(9) CHARSET gb18030"] = {"'中😀'": "中😀"}
    OTHERS["json"].append("JSON_ARRAY(CAST(repeat('x', 99) AS BINARY))")
if VERSION == "9":
    OTHERS["vector(2)"] = ["STRING_TO_VECTOR('[1, 2]')"]


def write(db: MysqlDatabase, literals: dict[str, list[str]]) -> None:
    for row in range(max(map(len, literals.values()))):
        values = [(column + [column[0]] * row)[row] for column in literals.values()]
        db.execute(f"INSERT INTO t VALUES ({row}, {', '.join(values)})")


@pytest.mark.parametrize("expected", [True, False], ids=["stated", "others"])
def test_both_paths_give_each_value(
    db: MysqlDatabase, make_pipeline: Callable[[MysqlDatabase], MysqlPipeline], expected: bool
) -> None:
    literals = {name: list(values) for name, values in (TYPES if expected else OTHERS).items()}
    db.execute("SET sql_mode = '', time_zone = '+08:00'")
    columns = ", ".join(f"c{i} {name}" for i, name in enumerate(literals))
    db.create_table("t", f"id int PRIMARY KEY, {columns}")
    streaming, copying = make_pipeline(db), make_pipeline(db)
    for pipeline in (streaming, copying):
        pipeline.configure({"timeZone": "UTC"})
    streaming.run_once()
    write(db, literals)
    for pipeline in (streaming, copying):
        pipeline.run_once()
    rows = [record.row for record in streaming.records()]
    assert rows == [record.row for record in copying.records()]
    assert differences(streaming) == (0, 0, 0)
    for i, (name, texts) in enumerate(TYPES.items() if expected else []):
        assert [row[f"c{i}"] for row in rows[: len(texts)]] == list(texts.values()), name

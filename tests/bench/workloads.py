"""The rows that every contender is given."""

from collections.abc import Callable
from dataclasses import dataclass, field

from harness.database import Database

# About 200 bytes as text, of which a third is as good as random.
ORDER_COLUMNS = (
    "id bigint PRIMARY KEY, customer int, status varchar(16), amount numeric(12,2),"
    " paid boolean, created timestamptz, updated timestamp, note text"
)
ORDER_VALUES = (
    "g, (g::bigint * 7919) % 1000000, (ARRAY['new', 'packed', 'shipped'])[1 + g % 3],"
    " (g::bigint * 104729) % 1000000 / 100.0, g % 2 = 0,"
    " timestamptz '2024-03-01 00:00:00.123456+00' + g * interval '1013 microseconds',"
    " timestamp '2024-03-01 08:00:00' + g * interval '1 second',"
    " 'Leave the parcel at the desk on the ground floor, ref ' || md5(g::text) || md5((-g)::text)"
)


@dataclass(frozen=True)
class Totals:
    """What Kafka must hold after a run."""

    records: int
    key_sum: int
    deletes: int = field(default=0, kw_only=True)


@dataclass(frozen=True)
class Workload(Totals):
    create: Callable[[Database], None]
    write: Callable[[Database], None]


def _inserts(
    rows: int,
    rows_a_commit: int,
    columns: str = ORDER_COLUMNS,
    values: str = ORDER_VALUES,
    tables: int = 1,
) -> Workload:
    def create(db: Database) -> None:
        for table in range(tables):
            db.create_table(f"t{table}", columns)

    def write(db: Database) -> None:
        for commit, first in enumerate(range(1, rows + 1, rows_a_commit)):
            series = f"generate_series({first}, {min(first + rows_a_commit - 1, rows)})"
            db.execute(f"INSERT INTO t{commit % tables} SELECT {values} FROM {series} g")

    return Workload(rows, rows * (rows + 1) // 2, create, write)


def bulk(rows: int) -> Workload:
    return _inserts(rows, 1000)


def one_transaction(rows: int) -> Workload:
    return _inserts(rows, rows)


def large_rows(rows: int) -> Workload:
    """100 kB each."""
    text = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 3125) n) || g"
    return _inserts(rows, 10, "id bigint PRIMARY KEY, v text", f"g, {text}")


def wide_rows(rows: int) -> Workload:
    """300 columns each."""
    kinds = [("int", "g + {}"), ("text", "'v{} ' || g"), ("numeric(12,2)", "g / 100.0 + {}")]
    chosen = [(number, *kinds[number % 3]) for number in range(1, 300)]
    columns = ", ".join(f"c{number} {kind}" for number, kind, _ in chosen)
    values = ", ".join(value.format(number) for number, _, value in chosen)
    return _inserts(rows, 100, f"id bigint PRIMARY KEY, {columns}", f"g, {values}")


def many_tables(tables: int) -> Workload:
    """1,000 rows each, in turns of 100."""
    return _inserts(1000 * tables, 100, tables=tables)


def mixed(transactions: int) -> Workload:
    """One row each. Of every ten, six insert, three update and one deletes."""

    def write(db: Database) -> None:
        db.execute(
            "SET synchronous_commit = off",
            f"""DO $$ BEGIN FOR g IN 1..{transactions} LOOP
                CASE WHEN (g - 1) % 10 < 6 THEN INSERT INTO t0 VALUES ({ORDER_VALUES});
                     WHEN g % 10 > 0 THEN UPDATE t0 SET amount = amount + 1 WHERE id = g - 6;
                     ELSE DELETE FROM t0 WHERE id = g - 6;
                END CASE; COMMIT; END LOOP; END $$""",
            "RESET synchronous_commit",
        )

    key_sum = sum(g if (g - 1) % 10 < 6 else g - 6 for g in range(1, transactions + 1))
    return Workload(transactions, key_sum, bulk(0).create, write, deletes=transactions // 10)

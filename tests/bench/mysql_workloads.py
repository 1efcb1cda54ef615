"""The rows of workloads.py, in MySQL's dialect."""

from collections.abc import Callable
from dataclasses import dataclass

from bench import workloads
from harness.mysql import MysqlDatabase

ORDER_COLUMNS = (
    "id bigint PRIMARY KEY, customer int, status varchar(16), amount decimal(12,2),"
    " paid tinyint(1), created timestamp(6) NULL, updated datetime(6), note text"
)
ORDER_VALUES = (
    "g, g * 7919 % 1000000, ELT(1 + g % 3, 'new', 'packed', 'shipped'),"
    " g * 104729 % 1000000 / 100, g % 2 = 0,"
    " TIMESTAMP '2024-03-01 00:00:00.123456' + INTERVAL g * 1013 MICROSECOND,"
    " TIMESTAMP '2024-03-01 08:00:00' + INTERVAL g SECOND,"
    " CONCAT('Leave the parcel at the desk on the ground floor, ref ', SHA2(g, 256))"
)
ROWS_A_COMMIT = 1000


@dataclass(frozen=True)
class MysqlWorkload(workloads.Totals):
    """`prepare` runs all its DDL, so that the part of the binlog which is raced has none."""

    prepare: Callable[[MysqlDatabase], None]
    write: Callable[[MysqlDatabase], None]


def bulk(rows: int) -> MysqlWorkload:
    def write(db: MysqlDatabase) -> None:
        numbers = " UNION ALL ".join(f"SELECT {n} n" for n in range(10))
        for first in range(1, rows + 1, ROWS_A_COMMIT):
            series = (
                f"SELECT {first} + a.n * 100 + b.n * 10 + c.n g"
                f" FROM ({numbers}) a, ({numbers}) b, ({numbers}) c"
            )
            db.execute(
                f"INSERT INTO t0 SELECT {ORDER_VALUES} FROM ({series}) s"
                f" WHERE g <= {rows} ORDER BY g"
            )

    key_sum = workloads.bulk(rows).key_sum
    return MysqlWorkload(rows, key_sum, lambda db: db.create_table("t0", ORDER_COLUMNS), write)


def mixed(transactions: int) -> MysqlWorkload:
    """One row each. Of every ten, six insert, three update and one deletes."""

    def prepare(db: MysqlDatabase) -> None:
        db.create_table("t0", ORDER_COLUMNS)
        db.execute(
            f"""CREATE PROCEDURE churn() BEGIN
                DECLARE g bigint DEFAULT 1;
                WHILE g <= {transactions} DO
                    IF (g - 1) % 10 < 6 THEN INSERT INTO t0 VALUES ({ORDER_VALUES});
                    ELSEIF g % 10 > 0 THEN UPDATE t0 SET amount = amount + 1 WHERE id = g - 6;
                    ELSE DELETE FROM t0 WHERE id = g - 6;
                    END IF;
                    SET g = g + 1;
                END WHILE;
            END"""
        )

    same = workloads.mixed(transactions)
    return MysqlWorkload(
        transactions,
        same.key_sum,
        prepare,
        lambda db: db.execute("CALL churn()"),
        deletes=same.deletes,
    )

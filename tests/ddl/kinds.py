"""The kinds of DDL. Each function returns statements, of which each is one transaction."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from random import Random

from ddl.catalog import Column, Table, read_indexes, read_labels, read_partitions, read_tables
from ddl.writes import PARTITION_WIDTH, insert, literal, write
from harness.database import Database

TABLE_NAMES = [f"t{number}" for number in range(6)]
COLUMN_NAMES = [f"c{number}" for number in range(6)]
TYPES = {
    "int4": "int",
    "text": "text",
    "varchar": "varchar(9)",
    "bool": "boolean",
    "enum": "mood",
    "numeric": "decimal(8,2)",
}


@dataclass(frozen=True)
class Draw:
    """The choices for one statement. One that cannot be made raises IndexError."""

    random: Random
    db: Database
    tables: dict[str, Table]
    labels: list[str]
    types: list[str]

    @classmethod
    def now(cls, random: Random, db: Database, types: list[str]) -> "Draw":
        return cls(random, db, read_tables(db), read_labels(db), types)

    def table(self, test: Callable[[Table], object] = lambda _: True) -> Table:
        return self.random.choice([table for table in self.tables.values() if test(table)])

    def plain(self) -> Table:
        return self.table(lambda table: not table.partitioned)

    def column(self, *types: str) -> tuple[str, Column]:
        """One that is neither first nor in a key, and the start of a statement on its table."""
        table, column = self.random.choice(
            [
                (table, column)
                for table in self.tables.values()
                for column in table.columns[1:]
                if not column.in_key and (not types or column.type in types)
            ]
        )
        return f"ALTER TABLE {table.name}", column

    def free_table_name(self) -> str:
        return self.random.choice([name for name in TABLE_NAMES if name not in self.tables])

    def free_column_name(self, table: Table) -> str:
        taken = {column.name for column in table.columns}
        return self.random.choice([name for name in COLUMN_NAMES if name not in taken])

    def unique(self, prefix: str) -> str:
        return f"{prefix}{self.random.getrandbits(24)}"

    def add(self, clause: str, type_: str = "") -> list[str]:
        table, type_ = self.table(), type_ or self.random.choice(self.types)
        value = literal(self.random, type_, self.labels)
        column = f"{self.free_column_name(table)} {TYPES[type_]} {clause.format(value)}"
        return [f"ALTER TABLE {table.name} ADD COLUMN {column}"]

    def create(self, name: str, *, partitioned: bool = False) -> list[str]:
        """With some rows."""
        types = self.random.choices(self.types, k=2)
        names = self.random.sample(COLUMN_NAMES, 2)
        keyed = partitioned or self.random.random() < 0.7
        columns = [Column(n, t, in_key=False) for n, t in zip(names, types, strict=True)]
        table = Table(name, (Column("id", "int4", keyed), *columns), partitioned)
        parts = [f"{column.name} {TYPES[column.type]}" for column in table.columns]
        if keyed:
            parts.append(f"CONSTRAINT {self.unique('pk')} PRIMARY KEY (id)")
        first = f"CREATE TABLE {name} ({', '.join(parts)})"
        if partitioned and self.db.is_opengauss:
            first += " PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (10))"
        elif partitioned:
            first += f" PARTITION BY RANGE (id); {self.new_partition(name, 0)[1]}"
        rows = [insert(self.random, table, self.labels, ids=range(n, n + 1)) for n in range(1, 5)]
        return [f"{first}; ALTER TABLE {name} REPLICA IDENTITY FULL", *rows]

    def new_partition(self, table: str, number: int) -> tuple[str, str]:
        """Its name, which ends in its number, and the statement."""
        low, high = number * PARTITION_WIDTH, (number + 1) * PARTITION_WIDTH
        name = f"{self.unique('p')}_{number}"
        if self.db.is_opengauss:
            return name, f"ALTER TABLE {table} ADD PARTITION {name} VALUES LESS THAN ({high})"
        return name, (
            f"CREATE TABLE side.{name} PARTITION OF {table} FOR VALUES FROM ({low}) TO ({high});"
            f" ALTER TABLE side.{name} REPLICA IDENTITY FULL"
        )

    def partition(self) -> tuple[Table, str, range]:
        """A table, one of its partitions, and ids that it takes."""
        table = self.table(lambda table: table.partitioned)
        name = self.random.choice(read_partitions(self.db, table.name))
        return table, name, ids_of(int(name[-1]))

    def free_partition(self) -> tuple[Table, int]:
        table = self.table(lambda table: table.partitioned)
        taken = {int(name[-1]) for name in read_partitions(self.db, table.name)}
        first = max(taken) if self.db.is_opengauss else 0
        return table, self.random.choice([n for n in range(first, 4) if n not in taken])

    def drop_partition(self, table: Table, name: str) -> str:
        if self.db.is_opengauss:
            return f"ALTER TABLE {table.name} DROP PARTITION {name} UPDATE GLOBAL INDEX"
        return f"DROP TABLE side.{name}"

    def writes(self, table: Table, name: str = "") -> list[str]:
        renamed = replace(table, name=name or table.name)
        return [write(self.random, renamed, self.labels) for _ in range(4)]

    def drop_key(self, table: Table) -> str:
        name = self.db.value(
            "SELECT conname FROM pg_constraint"
            f" WHERE conrelid = '{table.name}'::regclass AND contype = 'p'"
        )
        return f"ALTER TABLE {table.name} DROP CONSTRAINT {name}"


def ids_of(partition: int) -> range:
    return range(partition * PARTITION_WIDTH, (partition + 1) * PARTITION_WIDTH)


Kind = Callable[[Draw], list[str]]
KINDS: dict[str, Kind] = {}


def kind(function: Kind) -> Kind:
    KINDS[function.__name__] = function
    return function


def only_postgres(draw: Draw) -> None:
    if draw.db.is_opengauss:
        raise IndexError


@kind
def add_nullable_column(draw: Draw) -> list[str]:
    return draw.add("")


@kind
def add_column_with_default(draw: Draw) -> list[str]:
    return draw.add(draw.random.choice(["DEFAULT {}", "NOT NULL DEFAULT {}"]))


@kind
def add_column_with_volatile_default(draw: Draw) -> list[str]:
    return draw.add("DEFAULT (random() * 4)::int", "int4")


@kind
def drop_column(draw: Draw) -> list[str]:
    alter, column = draw.column()
    return [f"{alter} DROP COLUMN {column.name}"]


@kind
def drop_and_add_column(draw: Draw) -> list[str]:
    alter, column = draw.column(*TYPES)
    name = column.name
    return [f"{alter} DROP COLUMN {name}; {alter} ADD COLUMN {name} {TYPES[column.type]}"]


@kind
def rename_column(draw: Draw) -> list[str]:
    table = draw.table()
    old, new = draw.random.choice(table.columns[1:]).name, draw.free_column_name(table)
    return [f"ALTER TABLE {table.name} RENAME COLUMN {old} TO {new}"]


@kind
def rename_first_column(draw: Draw) -> list[str]:
    table = draw.table()
    old = table.columns[0].name
    return [f"ALTER TABLE {table.name} RENAME COLUMN {old} TO {'id' if old != 'id' else 'nr'}"]


@kind
def swap_column_names(draw: Draw) -> list[str]:
    table = draw.table(lambda table: len(table.columns) > 2)
    one, other = (column.name for column in draw.random.sample(table.columns[1:], 2))
    steps = [(one, "swap"), (other, one), ("swap", other)]
    return ["; ".join(f"ALTER TABLE {table.name} RENAME COLUMN {a} TO {b}" for a, b in steps)]


@kind
def rewrite_values(draw: Draw) -> list[str]:
    alter, column = draw.column("int4")
    return [f"{alter} ALTER COLUMN {column.name} TYPE int USING {column.name} % 5 + 1"]


@kind
def rewrite_first_column(draw: Draw) -> list[str]:
    table = draw.plain()
    name = table.columns[0].name
    type_ = draw.random.choice(["int", "bigint", "varchar(12)"])
    using = f"({name}::text::int + {draw.random.randint(0, 1)})::text::{type_}"
    return [f"ALTER TABLE {table.name} ALTER COLUMN {name} TYPE {type_} USING {using}"]


@kind
def change_type(draw: Draw) -> list[str]:
    alter, column = draw.column()
    name = column.name
    new = "int USING length({}::text)" if column.type == "text" else "text USING {}::text"
    return [
        f"{alter} ALTER COLUMN {name} DROP DEFAULT; {alter} ALTER COLUMN {name} TYPE"
        f" {new.format(name)}"
    ]


@kind
def widen_column(draw: Draw) -> list[str]:
    alter, column = draw.column("varchar", "int4")
    wider = "bigint" if column.type == "int4" else f"varchar({draw.random.randint(10, 40)})"
    return [f"{alter} ALTER COLUMN {column.name} TYPE {wider}"]


@kind
def change_scale(draw: Draw) -> list[str]:
    alter, column = draw.column("numeric")
    scale = draw.random.randint(0, 4)
    return [f"{alter} ALTER COLUMN {column.name} TYPE decimal({6 + scale},{scale})"]


@kind
def change_default(draw: Draw) -> list[str]:
    alter, column = draw.column()
    value = literal(draw.random, column.type, draw.labels)
    action = draw.random.choice([f"SET DEFAULT {value}", "DROP DEFAULT"])
    return [f"{alter} ALTER COLUMN {column.name} {action}"]


@kind
def change_not_null(draw: Draw) -> list[str]:
    alter, column = draw.column()
    return [f"{alter} ALTER COLUMN {column.name} {draw.random.choice(['SET', 'DROP'])} NOT NULL"]


@kind
def create_index(draw: Draw) -> list[str]:
    table = draw.table()
    names = [column.name for column in draw.random.choices(table.columns, k=2)]
    return [f"CREATE INDEX {draw.unique('ix')} ON {table.name} ({', '.join(dict.fromkeys(names))})"]


@kind
def drop_index(draw: Draw) -> list[str]:
    return [f"DROP INDEX {draw.random.choice(read_indexes(draw.db))}"]


@kind
def vacuum_full(draw: Draw) -> list[str]:
    return [f"VACUUM FULL {draw.table().name}"]


@kind
def truncate(draw: Draw) -> list[str]:
    table = draw.table()
    return [f"TRUNCATE {table.name}", *draw.writes(table)]


@kind
def create_table(draw: Draw) -> list[str]:
    return draw.create(draw.free_table_name())


@kind
def create_partitioned_table(draw: Draw) -> list[str]:
    if draw.db.is_postgres_before(13):
        raise IndexError("it cannot publish one")
    return draw.create(draw.free_table_name(), partitioned=True)


@kind
def create_table_as(draw: Draw) -> list[str]:
    name = draw.free_table_name()
    return [
        f"CREATE TABLE {name} AS SELECT * FROM {draw.table().name};"
        f" ALTER TABLE {name} REPLICA IDENTITY FULL"
    ]


@kind
def drop_table(draw: Draw) -> list[str]:
    return [f"DROP TABLE {draw.table().name}"]


@kind
def drop_and_create_table(draw: Draw) -> list[str]:
    table = draw.table()
    first, *rows = draw.create(table.name, partitioned=table.partitioned)
    return [f"DROP TABLE {table.name}; {first}", *rows]


@kind
def rename_table(draw: Draw) -> list[str]:
    return [f"ALTER TABLE {draw.table().name} RENAME TO {draw.free_table_name()}"]


@kind
def swap_tables(draw: Draw) -> list[str]:
    one = draw.table().name
    other = draw.table(lambda table: table.name != one).name
    steps = [(one, "swap"), (other, one), ("swap", other)]
    return ["; ".join(f"ALTER TABLE {old} RENAME TO {new}" for old, new in steps)]


@kind
def swap_in_a_staged_table(draw: Draw) -> list[str]:
    name, staged = draw.plain().name, draw.unique("staged")
    return [*draw.create(staged), f"DROP TABLE {name}; ALTER TABLE {staged} RENAME TO {name}"]


@kind
def write_under_another_name(draw: Draw) -> list[str]:
    table, away = draw.table(), draw.unique("away")
    return [
        f"ALTER TABLE {table.name} RENAME TO {away}",
        *draw.writes(table, away),
        f"ALTER TABLE {away} RENAME TO {table.name}",
    ]


@kind
def alter_among_writes(draw: Draw) -> list[str]:
    table = draw.table()
    column = Column(draw.free_column_name(table), "int4", in_key=False)
    wider = replace(table, columns=(*table.columns, column))
    alter = f"ALTER TABLE {table.name} ADD COLUMN {column.name} int DEFAULT 2"
    update = f"UPDATE {table.name} SET {column.name} = 3 WHERE random() < 0.3"
    return ["; ".join([draw.writes(table)[0], alter, update, draw.writes(wider)[0]])]


@kind
def drop_primary_key(draw: Draw) -> list[str]:
    return [draw.drop_key(draw.table(lambda table: table.key and not table.partitioned))]


@kind
def add_or_change_primary_key(draw: Draw) -> list[str]:
    table = draw.plain()
    names = dict.fromkeys([table.columns[0].name, draw.random.choice(table.columns).name])
    add = f"ADD CONSTRAINT {draw.unique('pk')} PRIMARY KEY ({', '.join(names)})"
    drop = f"{draw.drop_key(table)}; " if table.key else ""
    nulls = " OR ".join(f"{name} IS NULL" for name in names)
    return [f"DELETE FROM {table.name} WHERE {nulls}; {drop}ALTER TABLE {table.name} {add}"]


@kind
def add_label(draw: Draw) -> list[str]:
    place = draw.random.choice(["", f"BEFORE '{draw.random.choice(draw.labels)}'"])
    return [f"ALTER TYPE mood ADD VALUE '{draw.unique('l')}' {place}"]


@kind
def rename_label(draw: Draw) -> list[str]:
    old = draw.random.choice(draw.labels)
    return [f"ALTER TYPE mood RENAME VALUE '{old}' TO '{draw.unique('l')}'"]


@kind
def add_partition(draw: Draw) -> list[str]:
    table, number = draw.free_partition()
    return [draw.new_partition(table.name, number)[1]]


@kind
def drop_partition(draw: Draw) -> list[str]:
    table, name, _ = draw.partition()
    return [draw.drop_partition(table, name)]


@kind
def add_fill_and_drop_partition(draw: Draw) -> list[str]:
    table, number = draw.free_partition()
    name, create = draw.new_partition(table.name, number)
    rows = [insert(draw.random, table, draw.labels, ids=ids_of(number)) for _ in range(2)]
    return [create, *rows, draw.drop_partition(table, name)]


@kind
def truncate_partition(draw: Draw) -> list[str]:
    table, name, _ = draw.partition()
    if draw.db.is_opengauss:
        return [f"ALTER TABLE {table.name} TRUNCATE PARTITION {name} UPDATE GLOBAL INDEX"]
    return [f"TRUNCATE side.{name}"]


@kind
def detach_partition(draw: Draw) -> list[str]:
    only_postgres(draw)
    table, name, ids = draw.partition()
    later = insert(draw.random, table, draw.labels, f"side.{name}", ids)
    return [f"ALTER TABLE {table.name} DETACH PARTITION side.{name}", later]


@kind
def attach_partition(draw: Draw) -> list[str]:
    only_postgres(draw)
    table, number = draw.free_partition()
    name, ids = f"side.{draw.unique('p')}_{number}", ids_of(number)
    statements = [
        f"CREATE TABLE {name} (LIKE {table.name}); ALTER TABLE {name} REPLICA IDENTITY FULL",
        *(insert(draw.random, table, draw.labels, name, ids[n : n + 1]) for n in range(3)),
        f"ALTER TABLE {table.name} ATTACH PARTITION {name}"
        f" FOR VALUES FROM ({ids.start}) TO ({ids.stop})",
    ]
    return draw.random.choice([statements, ["; ".join(statements)]])


@kind
def exchange_partition(draw: Draw) -> list[str]:
    if not draw.db.is_opengauss:
        raise IndexError
    table, partition, ids = draw.partition()
    name = draw.random.choice([f"side.{draw.unique('x')}", draw.free_table_name()])
    return [
        f"CREATE TABLE {name} (LIKE {table.name} INCLUDING DEFAULTS, PRIMARY KEY ({table.key[0]}));"
        f" ALTER TABLE {name} REPLICA IDENTITY FULL",
        *(insert(draw.random, table, draw.labels, name, ids[n : n + 1]) for n in range(3)),
        f"ALTER TABLE {table.name} EXCHANGE PARTITION ({partition}) WITH TABLE {name}"
        " UPDATE GLOBAL INDEX",
    ]


@kind
def load_unlogged_partition(draw: Draw) -> list[str]:
    only_postgres(draw)
    table, name, ids = draw.partition()
    row = insert(draw.random, table, draw.labels, f"side.{name}", ids)
    return [f"ALTER TABLE side.{name} SET UNLOGGED", row, f"ALTER TABLE side.{name} SET LOGGED"]


@kind
def leave_the_publication(draw: Draw) -> list[str]:
    table, publication = draw.table(), draw.random.choice(draw.db.publications())
    return [f"ALTER PUBLICATION {publication} DROP TABLE {table.name}", *draw.writes(table)]

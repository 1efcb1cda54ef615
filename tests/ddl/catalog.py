"""What the tables are like now. It keeps no model, so a failed statement misleads nobody."""

from dataclasses import dataclass

from harness.database import Database


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # The catalog's name for it, such as int4.
    in_key: bool


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    partitioned: bool

    @property
    def key(self) -> list[str]:
        return [column.name for column in self.columns if column.in_key]


def read_tables(db: Database) -> dict[str, Table]:
    """Those of the schema `public`, without partitions."""
    partitioned, plain = "c.relkind = 'p'", "NOT c.relispartition"
    if db.is_opengauss:
        partitioned, plain = "c.parttype <> 'n'", "true"
    rows = db.rows(
        f"SELECT c.relname, {partitioned}, a.attname, t.typname, t.typtype = 'e', EXISTS ("
        "  SELECT 1 FROM pg_index i"
        "   WHERE i.indrelid = c.oid AND i.indisprimary AND a.attnum = ANY (i.indkey))"
        " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
        " JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped"
        " JOIN pg_type t ON t.oid = a.atttypid"
        f" WHERE n.nspname = 'public' AND c.relkind IN ('r', 'p') AND {plain}"
        " ORDER BY c.relname, a.attnum"
    )
    tables: dict[str, Table] = {}
    for name, is_partitioned, column, type_, is_enum, in_key in rows:
        earlier = tables[name].columns if name in tables else ()
        columns = (*earlier, Column(column, "enum" if is_enum else type_, in_key))
        tables[name] = Table(name, columns, is_partitioned)
    return tables


def read_labels(db: Database) -> list[str]:
    """Of the one enum type, in their order."""
    return db.column("SELECT enumlabel::text FROM pg_enum ORDER BY enumsortorder")


def read_partitions(db: Database, table: str) -> list[str]:
    if db.is_opengauss:
        query = "SELECT relname FROM pg_partition WHERE parttype = 'p' AND parentid"
    else:
        query = "SELECT relname FROM pg_class JOIN pg_inherits ON oid = inhrelid WHERE inhparent"
    return sorted(db.column(f"{query} = '{table}'::regclass"))


def read_indexes(db: Database) -> list[str]:
    return sorted(db.column("SELECT relname FROM pg_class WHERE relname ~ '^ix[0-9]+$'"))

#include "worker/source/postgres/schema/table_traces.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/db/postgres/admin/catalog.h"
#include "worker/source/postgres/decoding/xid.h"

namespace vastcdc::postgres {
namespace {

constexpr std::size_t kLongestBounds = 120;

// Files and columns are read in one statement, since only both together show a rewrite.
constexpr const char* kTracesQuery = R"(
    SELECT c.oid, coalesce({parent}, 0), c.relkind, n.nspname, c.relname, c.relfilenode,
           c.reltoastrelid, c.relnatts, c.xmin::text, t.xmin::text, n.xmin::text,
           concat(n.nspowner, coalesce(n.nspacl::text, '-')), a.versions, a.types, i.versions, {partition},
           a.filled, 0, coalesce(i.key_index, 0)
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      JOIN pg_type t ON t.oid = c.reltype
      LEFT JOIN (SELECT attrelid, sum(hashtext(concat(attnum, ' ', xmin::text))) AS versions,
                        sum(atttypid::bigint) AS types,
                        sum(CASE WHEN {filled} THEN hashtext(attnum::text) END) AS filled
                   FROM pg_attribute WHERE attnum > 0 AND attrelid >= 16384
                  GROUP BY attrelid) a ON a.attrelid = c.oid
      LEFT JOIN (SELECT indrelid, sum(hashtext(concat(x.relname, ' ', i.xmin::text))) AS versions,
                        max(CASE WHEN indisprimary THEN indexrelid::bigint END) AS key_index
                   FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
                  GROUP BY indrelid) i ON i.indrelid = c.oid
     WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p'))";

// ATTACH writes each column's row anew. PARTITION OF leaves some as the table's creation wrote
// them.
constexpr const char* kPartitionColumns = R"(
    CASE WHEN c.relispartition
         THEN (SELECT h.xmin::text FROM pg_inherits h WHERE h.inhrelid = c.oid) ELSE '0' END,
    (c.relispartition AND NOT EXISTS (
       SELECT 1 FROM pg_attribute born JOIN pg_attribute own ON own.attrelid = born.attrelid
        WHERE born.attrelid = c.oid AND born.attname = 'tableoid' AND own.attnum > 0
          AND NOT own.attisdropped AND own.xmin = born.xmin AND own.cmin = born.cmin))::int,
    pg_get_expr(c.relpartbound, 0))";

// A table counts the partitions that it has ever had, in a negative number, and so does a
// partition.
constexpr const char* kGaussPartitionsQuery = R"(
    UNION ALL
    SELECT p.oid, p.parentid, CASE p.parttype WHEN 'r' THEN 'p' ELSE 'r' END, '', p.relname,
           p.relfilenode, p.reltoastrelid, 0, '0', '0', '0', '', 0, 0, 0, '0', 0,
           p.boundaries::text, NULL,
           coalesce(CASE p.parttype WHEN 'r' THEN 0 - {0} WHEN 'p' THEN 0 - coalesce({1}, 0) - sign({0})
                                    ELSE 0 - sign({1}) END, 0)::int, 0
      FROM pg_partition p WHERE p.parttype IN ('r', 'p', 's'))";

struct Entry {
  db::Oid parent = 0;
  bool has_file = false;
  TablePart part;
  std::string types;
  TableTraces traces;
};

// openGauss forgets the transaction of a row that it freezes.
std::uint32_t VersionOf(const std::string& xid) { return xid == "2" ? 0 : LowBitsOf(xid); }

Entry EntryOf(const db::Row& row, bool with_bounds) {
  Entry entry{.parent = db::ParseOid(row.at(1)),
              .has_file = row.at(2) == "r",
              .part = {db::ParseOid(row.at(5)), db::ParseOid(row.at(6)), VersionOf(row.at(15)),
                       row.at(16) == "1", row.at(4)},
              .types = row.at(7) + " " + row.at(13)};
  if (with_bounds && row.at(17).size() <= kLongestBounds) entry.part.bounds = row.at(17);
  const std::string name = Quote(row.at(3), '"') + Quote(row.at(4), '"');
  entry.traces.storage = {.last_column = ParseInteger<std::int32_t>(row.at(7)).value_or(0),
                          .dropped_parts = ParseInteger<std::int32_t>(row.at(19)).value_or(0),
                          .column_versions = ShortDigest(row.at(12)),
                          .key_index = db::ParseOid(row.at(20)),
                          .filled_columns = row.at(18).empty() ? 0 : ShortDigest(row.at(18)),
                          .name = ShortDigest(name),
                          .name_version = VersionOf(row.at(9)),
                          .schema_version = VersionOf(row.at(10)),
                          .schema_rights = ShortDigest(row.at(11))};
  entry.traces.version = ShortDigest(
      fmt::format("{} {} {} {} {}", name, row.at(8), row.at(10), row.at(12), row.at(14)));
  return entry;
}

const char* FilledTest(const db::Database& database) {
  return database.capabilities().family == db::Family::kGauss ? "attinitdefval IS NOT NULL"
                                                              : "atthasmissing";
}

std::map<db::Oid, Entry> ReadEntries(db::Database& database, bool with_bounds) {
  const bool are_tables = database.capabilities().partitions_are_tables;
  const bool counts = database.server().Has("pg_partition.partitionno");
  const std::string sql =
      fmt::format(kTracesQuery, fmt::arg("parent", db::ParentExpression(database.server())),
                  fmt::arg("filled", FilledTest(database)),
                  fmt::arg("partition", are_tables ? kPartitionColumns : "'0', 0, ''")) +
      (are_tables ? ""
                  : fmt::format(kGaussPartitionsQuery, counts ? "p.partitionno" : "0",
                                counts ? "p.subpartitionno" : "0"));
  std::map<db::Oid, Entry> entries;
  for (const db::Row& row : database.QueryCatalog(sql)) {
    entries[db::ParseOid(row.at(0))] = EntryOf(row, with_bounds);
  }
  return entries;
}

// The topmost of `tables` that the entry is or is a partition of, and what it is to that table.
std::optional<std::pair<TableId, TablePart>> PlaceOf(db::Oid id,
                                                     const std::map<db::Oid, Entry>& entries,
                                                     const std::set<TableId>& tables) {
  std::optional<std::pair<TableId, TablePart>> place;
  const TablePart& own = entries.at(id).part;
  if (tables.contains(id)) place = {id, {own.file, own.toast}};
  TablePart part = own;
  for (auto up = entries.find(entries.at(id).parent); up != entries.end();
       up = entries.find(up->second.parent)) {
    if (tables.contains(up->first)) place = {up->first, part};
    part.attached_by += up->second.part.attached_by;
    part.had_own_life = part.had_own_life || up->second.part.had_own_life;
  }
  return place;
}

// Each type of a column, and the types within it.
struct UserTypeTree {
  struct Type {
    std::string text;
    std::set<db::Oid> inner;
    Digests labels;
    bool is_composite = false;
  };
  std::map<db::Oid, Type> types;

  void Read(db::Database& database, std::set<db::Oid> wanted) {
    while (!wanted.empty()) {
      for (const db::Oid oid : wanted) types[oid];
      for (const db::Row& row : database.QueryCatalog(R"(
          SELECT oid, 'inner', CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END, '', 0
            FROM pg_type WHERE oid = ANY ($1::oid[])
          UNION ALL SELECT t.oid, 'field', a.atttypid, concat(a.attnum, ' ', a.atttypid), a.attnum
            FROM pg_type t JOIN pg_attribute a ON a.attrelid = t.typrelid
           WHERE t.oid = ANY ($1::oid[]) AND a.attnum > 0
          UNION ALL SELECT enumtypid, 'label', oid, enumlabel::text, enumsortorder
            FROM pg_enum WHERE enumtypid = ANY ($1::oid[])
          ORDER BY 1, 5)",
                                                      {db::OidArray(std::exchange(wanted, {}))})) {
        Type& type = types.at(db::ParseOid(row.at(0)));
        type.text += Quote(row.at(3), '"');
        type.is_composite = type.is_composite || row.at(1) == "field";
        const db::Oid inner = db::ParseOid(row.at(2));
        if (row.at(1) == "label") {
          type.labels[inner] = ShortDigest(row.at(3));
          continue;
        }
        if (inner < db::kFirstUserOid) continue;
        type.inner.insert(inner);
        if (!types.contains(inner)) wanted.insert(inner);
      }
    }
  }

  // A schema describes a column's type and its element, but nothing within a composite.
  // NOLINTNEXTLINE(misc-no-recursion): no type contains itself.
  void Note(db::Oid oid, bool nested, TableTraces& traces) const {
    const Type& type = types.at(oid);
    const std::uint32_t digest = ShortDigest(type.text);
    traces.version = ShortDigest(fmt::format("{} {}", traces.version, digest));
    if (nested || type.is_composite) traces.storage.nested_types[oid] = digest;
    traces.storage.labels.insert(type.labels.begin(), type.labels.end());
    for (const db::Oid inner : type.inner) Note(inner, nested || type.is_composite, traces);
  }
};

void ReadTypes(db::Database& database, CatalogTraces& traces) {
  std::set<std::pair<TableId, db::Oid>> uses;
  std::set<db::Oid> used;
  for (const db::Row& row : database.QueryCatalog(
           "SELECT attrelid, atttypid FROM pg_attribute WHERE attnum > 0 AND atttypid >= 16384")) {
    if (!traces.tables.contains(db::ParseOid(row.at(0)))) continue;
    uses.emplace(db::ParseOid(row.at(0)), db::ParseOid(row.at(1)));
    used.insert(db::ParseOid(row.at(1)));
  }
  UserTypeTree tree;
  tree.Read(database, std::move(used));
  for (const auto& [table, type] : uses) tree.Note(type, /*nested=*/false, traces.tables.at(table));
  for (const auto& [oid, type] : tree.types) traces.types[oid] = ShortDigest(type.text);
}

}  // namespace

CatalogTraces ReadTraces(db::Database& database, const std::set<TableId>& tables,
                         bool with_bounds) {
  const bool are_tables = database.capabilities().partitions_are_tables;
  const std::map<db::Oid, Entry> entries = ReadEntries(database, with_bounds);
  std::set<db::Oid> parents;
  std::set<std::string> partitioned_types;
  for (const auto& [id, entry] : entries) {
    if (!entries.contains(entry.parent)) continue;
    parents.insert(entry.parent);
    if (!are_tables) partitioned_types.insert(entries.at(entry.parent).types);
  }
  CatalogTraces traces;
  for (const TableId id : tables) {
    if (!entries.contains(id)) continue;
    traces.tables[id] = entries.at(id).traces;
    traces.tables[id].exchangeable = partitioned_types.contains(entries.at(id).types);
  }
  for (const auto& [id, entry] : entries) {
    auto place = PlaceOf(id, entries, tables);
    if (!place) continue;
    TableStorage& storage = traces.tables.at(place->first).storage;
    if (entry.has_file && !parents.contains(id)) storage.parts[id] = std::move(place->second);
    if (place->first == id) continue;
    storage.filled_columns += entry.traces.storage.filled_columns;
    storage.dropped_parts += entry.traces.storage.dropped_parts;
  }
  for (const db::Row& row :
       database.QueryCatalog(fmt::format("SELECT attrelid, attname FROM pg_attribute"
                                         " WHERE attnum > 0 AND NOT attisdropped AND {}",
                                         FilledTest(database)))) {
    const db::Oid id = db::ParseOid(row.at(0));
    const auto place = entries.contains(id) ? PlaceOf(id, entries, tables) : std::nullopt;
    if (place) traces.tables.at(place->first).filled_columns.insert(row.at(1));
  }
  ReadTypes(database, traces);
  return traces;
}

}  // namespace vastcdc::postgres

#include "worker/source/postgres/schema/catalog_rows.h"

#include <utility>

#include "common/base/text.h"
#include "worker/source/postgres/decoding/xid.h"
#include "worker/source/postgres/schema/table_layout.h"

namespace vastcdc::postgres {
namespace {

std::map<db::Oid, std::map<std::string, TypeModifier>> ReadModifiers(
    db::Database& database, const std::set<db::Oid>& tables) {
  std::map<db::Oid, std::map<std::string, TypeModifier>> modifiers;
  for (const db::Row& row : database.Query(R"(
      SELECT attrelid, attname, atttypid, atttypmod FROM pg_attribute
       WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped AND atttypmod <> -1)",
                                           {db::OidArray(tables)})) {
    modifiers[db::ParseOid(row.at(0))][row.at(1)] = {
        db::ParseOid(row.at(2)), ParseInteger<std::int32_t>(row.at(3)).value_or(-1)};
  }
  return modifiers;
}

// Of the tables and of all partitions, each as if it were captured by itself.
std::map<TableName, CatalogRow> ReadStorage(db::Database& database,
                                            const std::set<db::Oid>& tables) {
  const db::Server& server = database.server();
  // TRUNCATE numbers an index's new file right after the table's. A rewrite first makes a table and
  // its types, which take numbers in between.
  const std::string sql = fmt::format(R"(
      SELECT c.oid, n.nspname, c.relname, c.relfilenode, c.reltoastrelid, coalesce({0}, 0), {1},
             (SELECT count(*) FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
               WHERE i.indrelid = c.oid AND x.relfilenode::bigint = c.relfilenode::bigint + 1)
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
       WHERE c.oid = ANY ($1::oid[]) OR (c.relkind IN ('r', 'p') AND {0} <> 0))",
                                      db::ParentExpression(server), AttachedByExpression(server));
  const bool one_file = database.capabilities().partitions_are_tables;
  std::map<db::Oid, db::Oid> digests;
  if (!one_file) digests = db::ReadFileDigests(database, tables);
  std::map<TableName, CatalogRow> storage;
  for (const db::Row& row : database.Query(sql, {db::OidArray(tables)})) {
    const db::Oid oid = db::ParseOid(row.at(0));
    const TableName name{row.at(1), row.at(2)};
    const StorageInfo info{.file = one_file ? db::ParseOid(row.at(3)) : digests[oid],
                           .toast = db::ParseOid(row.at(4)),
                           .attached_by = LowBitsOf(row.at(6))};
    storage[name] = {.table = {.name = name, .id = oid, .storage = info},
                     .parent = db::ParseOid(row.at(5)),
                     .looks_truncated = row.at(7) != "0"};
  }
  return storage;
}

}  // namespace

std::vector<CatalogRow> ReadCatalogRows(db::Database& database, const db::Published& published) {
  std::set<db::Oid> oids;
  for (const auto& [oid, name] : published.tables) oids.insert(oid);
  auto modifiers = ReadModifiers(database, oids);
  std::map<TableName, CatalogRow> storage = ReadStorage(database, oids);
  std::map<db::Oid, CatalogRow> by_oid;
  for (const auto& [name, seen] : storage) by_oid[seen.table.id] = seen;
  std::vector<CatalogRow> rows;
  for (const auto& [oid, name] : published.tables) {
    TableVersion& root = rows.emplace_back(by_oid[oid]).table;
    root = {
        .name = name, .id = oid, .modifiers = std::move(modifiers[oid]), .storage = root.storage};
    for (const TableName& partition : published.partitions.at(oid)) {
      if (!storage.contains(partition)) continue;  // It has just gone.
      TableVersion& part = rows.emplace_back(storage.at(partition)).table;
      part.partition = std::exchange(part.id, oid);
      part.root = name;
    }
  }
  return rows;
}

bool MayHaveRows(db::Database& database, TableId table) {
  return database.QueryValue("SELECT pg_relation_size($1::oid)", {std::to_string(table)}) != "0";
}

}  // namespace vastcdc::postgres

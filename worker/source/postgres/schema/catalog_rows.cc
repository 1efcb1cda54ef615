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
  for (const db::Row& row : database.QueryCatalog(R"(
      SELECT attrelid, attname, atttypid, atttypmod FROM pg_attribute
       WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped AND atttypmod <> -1)",
                                                  {db::OidArray(tables)})) {
    modifiers[db::ParseOid(row.at(0))][row.at(1)] = {
        db::ParseOid(row.at(2)), ParseInteger<std::int32_t>(row.at(3)).value_or(-1)};
  }
  return modifiers;
}

// Of the tables and of all partitions, each as if it were captured by itself.
std::map<TableName, CatalogRow> ReadPlaces(db::Database& database,
                                           const std::set<db::Oid>& tables) {
  const db::Server& server = database.server();
  const std::string sql = fmt::format(R"(
      SELECT c.oid, n.nspname, c.relname, coalesce({0}, 0), {1}
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
       WHERE c.oid = ANY ($1::oid[]) OR (c.relkind IN ('r', 'p') AND {0} <> 0))",
                                      db::ParentExpression(server), AttachedByExpression(server));
  std::map<TableName, CatalogRow> places;
  for (const db::Row& row : database.QueryCatalog(sql, {db::OidArray(tables)})) {
    const TableName name{row.at(1), row.at(2)};
    places[name] = {
        {.name = name, .id = db::ParseOid(row.at(0)), .attached_by = LowBitsOf(row.at(4))},
        db::ParseOid(row.at(3))};
  }
  return places;
}

}  // namespace

std::vector<CatalogRow> ReadCatalogRows(db::Database& database, const db::Published& published) {
  std::set<db::Oid> oids;
  for (const auto& [oid, name] : published.tables) oids.insert(oid);
  auto modifiers = ReadModifiers(database, oids);
  std::map<TableName, CatalogRow> places = ReadPlaces(database, oids);
  std::map<db::Oid, CatalogRow> by_oid;
  for (const auto& [name, seen] : places) by_oid[seen.table.id] = seen;
  std::vector<CatalogRow> rows;
  for (const auto& [oid, name] : published.tables) {
    TableVersion& root = rows.emplace_back(by_oid[oid]).table;
    root = {.name = name,
            .id = oid,
            .modifiers = std::move(modifiers[oid]),
            .attached_by = root.attached_by};
    for (const TableName& partition : published.partitions.at(oid)) {
      if (!places.contains(partition)) continue;  // It has just gone.
      TableVersion& part = rows.emplace_back(places.at(partition)).table;
      part.partition = std::exchange(part.id, oid);
      part.root = name;
    }
  }
  return rows;
}

}  // namespace vastcdc::postgres

#include "worker/source/postgres/schema/name_watch.h"

#include "common/base/text.h"

namespace vastcdc::postgres {
namespace {

std::map<TableId, TableNames> ReadTableNames(db::Database& database,
                                             const std::set<db::Oid>& tables) {
  std::map<TableId, TableNames> found;
  if (tables.empty()) return found;
  for (const db::Row& row : database.Query(R"(
      SELECT c.oid, n.nspname, c.relname, a.attnum, a.attname
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN pg_attribute a ON a.attrelid = c.oid AND NOT a.attisdropped
       WHERE c.oid = ANY ($1::oid[]) AND a.attrelid = ANY ($1::oid[]))",
                                           {db::OidArray(tables)})) {
    TableNames& names = found[db::ParseOid(row.at(0))];
    names.name = {row.at(1), row.at(2)};
    const std::int32_t number = ParseInteger<std::int32_t>(row.at(3)).value_or(0);
    if (number > 0) names.columns[number] = row.at(4);
  }
  return found;
}

}  // namespace

void NameWatch::Poll(db::Database& database, const Checkpoint& stored, CapturedTables& captured) {
  std::set<db::Oid> unknown;
  // A table that has been renamed out of the selection can come back.
  const auto follow = [&](TableId id) {
    if (!captured.tables.contains(id)) unknown.insert(id);
  };
  for (const auto& [id, names] : names_) follow(id);
  if (stored.progress && stored.progress->copies) {
    for (const auto& [id, history] : stored.progress->copies->names) follow(id);
  }
  const auto digest = [](const ColumnDigests& digests, TableId id) {
    return digests.contains(id) ? digests.at(id) : 0;
  };
  for (const auto& [id, table] : captured.tables) {
    const auto known = names_.find(id);
    if (known != names_.end() && known->second->name == table.name &&
        digest(digests_, id) == digest(captured.column_digests, id)) {
      captured.names.insert(*known);
    } else {
      unknown.insert(id);
    }
  }
  for (auto& [id, names] : ReadTableNames(database, unknown)) {
    captured.names[id] = std::make_shared<const TableNames>(std::move(names));
  }
  names_ = captured.names;
  digests_ = captured.column_digests;
}

}  // namespace vastcdc::postgres

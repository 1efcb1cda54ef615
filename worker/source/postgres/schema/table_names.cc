#include "worker/source/postgres/schema/table_names.h"

#include "common/base/text.h"

namespace vastcdc::postgres {

std::map<TableId, TableNames> ReadTableNames(db::Database& database,
                                             const std::set<db::Oid>& tables) {
  std::map<TableId, TableNames> found;
  if (tables.empty()) return found;
  // One system column brings a table that has no others.
  for (const db::Row& row : database.Query(R"(
      SELECT c.oid, n.nspname, c.relname, a.attnum, a.attname
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum >= -1 AND NOT a.attisdropped
       WHERE c.oid = ANY ($1::oid[]) AND a.attrelid = ANY ($1::oid[]))",
                                           {db::OidArray(tables)})) {
    TableNames& table = found[db::ParseOid(row.at(0))];
    table.name = {row.at(1), row.at(2)};
    const std::int32_t number = ParseInteger<std::int32_t>(row.at(3)).value_or(0);
    if (number > 0) table.columns[number] = row.at(4);
  }
  return found;
}

}  // namespace vastcdc::postgres

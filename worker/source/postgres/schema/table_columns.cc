#include "worker/source/postgres/schema/table_columns.h"

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc::postgres {
namespace {

constexpr std::size_t kMostColumnsNamed = 8;

// Names those of `these` that `others` lacks, after `verb`.
std::string Clause(std::string_view verb, std::vector<std::string> these,
                   const std::vector<std::string>& others) {
  std::erase_if(these, [&](const auto& column) { return std::ranges::count(others, column) > 0; });
  if (these.empty()) return "";
  if (const std::size_t count = these.size(); count > kMostColumnsNamed) {
    these.resize(kMostColumnsNamed);
    these.push_back(fmt::format("and {} more", count - kMostColumnsNamed));
  }
  return fmt::format(" It {} {}.", verb, Join(these, ", "));
}

}  // namespace

ColumnDigests ReadColumnDigests(db::Database& database, const std::set<db::Oid>& tables) {
  ColumnDigests digests;
  for (const db::Row& row : database.Query(R"(
      SELECT attrelid,
             hashtext(string_agg(concat(attname, ' ', atttypid, ' ', atttypmod), ',' ORDER BY attnum))
        FROM pg_attribute WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped
       GROUP BY attrelid)",
                                           {db::OidArray(tables)})) {
    digests[db::ParseOid(row.at(0))] = ParseInteger<std::int32_t>(row.at(1)).value_or(0);
  }
  return digests;
}

std::map<TableId, TableColumns> ReadTableColumns(db::Database& database,
                                                 const std::set<db::Oid>& tables) {
  std::map<TableId, TableColumns> found;
  if (tables.empty()) return found;
  // One system column brings a table that has no others.
  for (const db::Row& row : database.Query(R"(
      SELECT c.oid, n.nspname, c.relname, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod)
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum >= -1 AND NOT a.attisdropped
       WHERE c.oid = ANY ($1::oid[]) AND a.attrelid = ANY ($1::oid[]) ORDER BY c.oid, a.attnum)",
                                           {db::OidArray(tables)})) {
    TableColumns& table = found[db::ParseOid(row.at(0))];
    table.names.name = {row.at(1), row.at(2)};
    const std::int32_t number = ParseInteger<std::int32_t>(row.at(3)).value_or(0);
    if (number <= 0) continue;
    table.names.columns[number] = row.at(4);
    table.definitions.push_back(row.at(4) + " " + row.at(5));
  }
  return found;
}

std::string DescribeColumnChange(const TableName& table, const std::vector<std::string>& before,
                                 const std::vector<std::string>& after) {
  return fmt::format("The columns of {} have changed.{}{}", table.ToString(),
                     Clause("now has", after, before), Clause("no longer has", before, after));
}

}  // namespace vastcdc::postgres

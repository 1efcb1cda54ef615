#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/db/postgres/admin/catalog.h"
#include "worker/model/captured_tables.h"

// What the catalog says today of tables' columns.
namespace vastcdc::postgres {

// For each table, a number that changes with its columns.
using ColumnDigests = std::map<TableId, std::int32_t>;

struct TableColumns {
  TableNames names;
  std::vector<std::string> definitions;  // Each column's name and type.
};

// Cheap enough to ask every few seconds.
[[nodiscard]] ColumnDigests ReadColumnDigests(db::Database& database,
                                              const std::set<db::Oid>& tables);
// Tables that do not exist are left out.
[[nodiscard]] std::map<TableId, TableColumns> ReadTableColumns(db::Database& database,
                                                               const std::set<db::Oid>& tables);

// For people, from two lists of definitions.
[[nodiscard]] std::string DescribeColumnChange(const TableName& table,
                                               const std::vector<std::string>& before,
                                               const std::vector<std::string>& after);

}  // namespace vastcdc::postgres

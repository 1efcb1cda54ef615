#pragma once

#include <map>
#include <set>

#include "common/db/postgres/admin/catalog.h"
#include "worker/model/captured_tables.h"

namespace vastcdc::postgres {

// Today's, with the columns that are not streamed. Tables that do not exist are left out.
[[nodiscard]] std::map<TableId, TableNames> ReadTableNames(db::Database& database,
                                                           const std::set<db::Oid>& tables);

}  // namespace vastcdc::postgres

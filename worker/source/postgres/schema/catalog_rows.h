#pragma once

#include <vector>

#include "common/db/postgres/admin/provision.h"
#include "worker/source/postgres/schema/unlogged_changes.h"

namespace vastcdc::postgres {

// Of each of the tables, followed by its partitions.
[[nodiscard]] std::vector<CatalogRow> ReadCatalogRows(db::Database& database,
                                                      const db::Published& published);
// Rows that are not committed yet count too.
[[nodiscard]] bool MayHaveRows(db::Database& database, TableId table);

}  // namespace vastcdc::postgres

#pragma once

#include <vector>

#include "common/db/postgres/admin/provision.h"
#include "worker/source/postgres/schema/joined_partitions.h"

namespace vastcdc::postgres {

// Of each of the tables, followed by its partitions.
[[nodiscard]] std::vector<CatalogRow> ReadCatalogRows(db::Database& database,
                                                      const db::Published& published);

}  // namespace vastcdc::postgres

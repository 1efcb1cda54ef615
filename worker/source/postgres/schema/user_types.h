#pragma once

#include <set>

#include "common/db/postgres/admin/catalog.h"
#include "worker/source/postgres/decoding/user_type.h"

namespace vastcdc::postgres {

// Those of `types` that are enums, sets or domains today, and the types beneath those domains.
[[nodiscard]] UserTypes ReadUserTypes(db::Database& database, std::set<db::Oid> types);
// The same for the columns of `tables`, as far as a checkpoint has room for them.
[[nodiscard]] UserTypes ReadTypesOfTables(db::Database& database, const std::set<db::Oid>& tables);

}  // namespace vastcdc::postgres

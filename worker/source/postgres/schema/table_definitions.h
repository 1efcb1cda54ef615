#pragma once

#include <map>
#include <set>

#include "common/db/postgres/client/database.h"
#include "common/state/definitions.h"

namespace vastcdc::postgres {

// Today's, without their versions. It waits for no lock. Tables that do not exist are left out.
[[nodiscard]] std::map<TableId, TableDefinition> ReadDefinitions(db::Database& database,
                                                                 const std::set<TableId>& tables,
                                                                 const SourceSpec& source);

}  // namespace vastcdc::postgres

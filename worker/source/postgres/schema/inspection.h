#pragma once

#include <set>

#include "common/db/postgres/client/database.h"
#include "worker/source/inspected_table.h"

namespace vastcdc::postgres {

// It takes no lock, changes nothing, and also works on a server that cannot stream.
[[nodiscard]] InspectedTables InspectTables(db::Database database, const SourceSpec& source,
                                            const std::set<TableId>& tables);

}  // namespace vastcdc::postgres

#pragma once

#include <map>
#include <optional>

#include "common/base/checklist.h"
#include "common/db/postgres/admin/catalog.h"

namespace vastcdc::db {

// The publication, each table's identity, and the rights that provisioning would need. Returns the
// selected tables, whether or not they can be captured.
std::map<Oid, TableName> CheckTables(Checklist& list, Database& database, const Pipeline& pipeline,
                                     const std::optional<TableSelection>& accepted,
                                     const std::set<Oid>& captured);

}  // namespace vastcdc::db

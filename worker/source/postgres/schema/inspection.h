#pragma once

#include <map>
#include <set>

#include "common/base/checklist.h"
#include "common/db/postgres/admin/catalog.h"
#include "worker/model/schema.h"

namespace vastcdc::postgres {

struct InspectedTable {
  TableSchema schema;
  std::optional<Problem> unreadable;  // Why it could not be copied.
};

// The tables as the stream would describe them now. It takes no lock and changes nothing.
[[nodiscard]] std::map<db::Oid, InspectedTable> InspectTables(db::Database& database,
                                                              const SourceSpec& source,
                                                              const std::set<db::Oid>& tables);

}  // namespace vastcdc::postgres

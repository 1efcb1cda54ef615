#pragma once

#include <map>
#include <optional>

#include "common/base/checklist.h"
#include "common/state/schema.h"
#include "common/state/tracked_tables.h"

namespace vastcdc {

// A table as the stream would describe it now.
struct InspectedTable {
  TableSchema schema;
  std::optional<Problem> unreadable;  // Why it could not be copied.
  std::optional<Problem> refusal;     // Why it cannot be streamed. The schema then has only a name.
  std::optional<Problem> warning;
};

using InspectedTables = std::map<TableId, InspectedTable>;

}  // namespace vastcdc

#pragma once

#include "common/spec/pipeline.h"

namespace vastcdc {

// What is sent unasked after DDL has changed the table's rows. An empty set says that they are only
// to be reported.
[[nodiscard]] inline const TableRule::Operations& RepairsFor(const Pipeline& pipeline,
                                                             const TableName& table) {
  const TableRule* rule = FindRule(pipeline.tables.rules, table);
  return rule != nullptr && rule->repair ? *rule->repair : pipeline.snapshot.repair;
}

// An archive keeps the rows that no repair may delete, whatever the repair is for.
[[nodiscard]] inline bool IsArchive(const TableRule::Operations& repairs) {
  return !repairs.empty() && !repairs.contains(TableRule::Operation::kDelete);
}

}  // namespace vastcdc

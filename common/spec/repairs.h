#pragma once

#include "common/spec/pipeline.h"
#include "common/spec/subscriptions.h"

namespace vastcdc {

// What is sent unasked after DDL has changed the table's rows. An empty set says that they are only
// to be reported.
[[nodiscard]] inline const TableRule::Operations& RepairsFor(const Pipeline& pipeline,
                                                             const TableName& table) {
  for (const auto* rules : {&pipeline.tables.rules, &TopRules(pipeline)}) {
    const TableRule* rule = FindRule(*rules, table);
    if (rule != nullptr && rule->repair) return *rule->repair;
  }
  return pipeline.snapshot.repair;
}

// An archive keeps the rows that no repair may delete, whatever the repair is for.
[[nodiscard]] inline bool IsArchive(const TableRule::Operations& repairs) {
  return !repairs.empty() && !repairs.contains(TableRule::Operation::kDelete);
}

}  // namespace vastcdc

#pragma once

#include "common/spec/pipeline.h"
#include "worker/model/captured_tables.h"

namespace vastcdc {

// A rule that hides values and fits no table may be misspelt. So while there is one, this throws
// RuleUnused for a table that the manifest has just come to cover, as all are without `tracked`,
// and for one that has just lost its filter or its hidden columns.
void GuardHiddenValues(const std::vector<TableRule>& rules, const CapturedTables& captured,
                       const SharedTables& tracked);

}  // namespace vastcdc

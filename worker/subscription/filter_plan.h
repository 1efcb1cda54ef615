#pragma once

#include "worker/subscription/row_filter.h"
#include "worker/subscription/table_rules.h"

// Finds the columns that a `where` names in one version of a table. Both throw RuleMismatch.
namespace vastcdc {

// `history` may be null.
[[nodiscard]] RowFilter PlanFilter(const Pipeline& subscription, const TableRules& rules,
                                   const TableSchema& table, const NameHistory* history);
// For a request, which goes by the names of today.
[[nodiscard]] RowFilter PlanRequestFilter(const Where& where, const TableSchema& table);

}  // namespace vastcdc

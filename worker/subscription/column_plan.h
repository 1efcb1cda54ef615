#pragma once

#include <optional>
#include <vector>

#include "common/spec/table_rule.h"
#include "common/state/name_history.h"
#include "common/state/schema.h"
#include "worker/subscription/table_rules.h"

namespace vastcdc {

// What a rule makes of the columns of one version of a table.
struct ColumnPlan {
  struct Source {
    std::size_t column = 0;
    std::optional<TableRule::Mask> mask;
  };

  TableSchema schema;                 // As consumers see it, but for its name.
  std::vector<Source> sources;        // For each of its columns.
  std::vector<std::size_t> identity;  // As in TablePlan.
  bool hides_values = false;          // A column is dropped or masked.
  bool hides_key = false;             // One of the table's own key is.
  bool has_rule_key = false;
};

// `history` may be null. Throws RuleMismatch.
[[nodiscard]] ColumnPlan PlanColumns(const TableRules& rules, const TableSchema& table,
                                     const NameHistory* history);

}  // namespace vastcdc

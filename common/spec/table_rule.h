#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/spec/condition.h"
#include "common/spec/table_pattern.h"

namespace vastcdc {

// An item of tables.rules. What is empty was not set.
struct TableRule {
  enum class Mask { kRedact, kHash };
  enum class Operation { kInsert, kUpdate, kDelete, kTruncate };
  using Operations = std::set<Operation>;

  TablePattern match;
  std::string topic;
  std::vector<std::string> key;
  std::vector<std::string> columns;
  std::vector<std::string> drop_columns;
  std::map<std::string, Mask> masks;
  Operations operations;
  TableName new_name;
  std::map<std::string, std::string> new_column_names;
  std::optional<Operations> repair;
  Where where;
  std::uint32_t where_digest = 0;  // The order of items and values does not count.

  [[nodiscard]] bool needs_old_rows() const { return !key.empty() || !where.empty(); }
  [[nodiscard]] bool hides_values() const {
    return !columns.empty() || !drop_columns.empty() || !masks.empty() || !where.empty();
  }
};

[[nodiscard]] inline bool HidesAny(const std::vector<TableRule>& rules) {
  return std::ranges::any_of(rules, &TableRule::hides_values);
}

// The first that fits, or null.
[[nodiscard]] inline const TableRule* FindRule(const std::vector<TableRule>& rules,
                                               const TableName& table) {
  for (const TableRule& rule : rules) {
    if (rule.match.Matches(table)) return &rule;
  }
  return nullptr;
}

}  // namespace vastcdc

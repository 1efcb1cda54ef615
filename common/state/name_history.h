#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/table_name.h"

namespace vastcdc {

struct ColumnHistory {
  std::vector<std::string> names;  // Each once, the latest last.
  bool dropped = false;

  friend bool operator==(const ColumnHistory&, const ColumnHistory&) = default;
};

// The names that a table and its columns have had, so that rules follow them through renames.
struct NameHistory {
  std::vector<TableName> names;  // Each once, the latest last. Empty until a new table is judged.
  // By their numbers, which are in the table's order. Empty unless a rule hides any.
  std::map<std::int32_t, ColumnHistory> columns;
  // If set, the table is left out: it came later, and has no rule for this hidden column.
  std::optional<std::string> left_out_for;
  std::optional<std::uint64_t> dropped_by;  // No change to it has a later Offset::sequence.

  [[nodiscard]] bool admitted() const { return !names.empty() && !left_out_for; }
  friend bool operator==(const NameHistory&, const NameHistory&) = default;
};

}  // namespace vastcdc

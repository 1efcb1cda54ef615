#include "worker/source/mysql/schema/spec_changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/base/text.h"

namespace vastcdc::mysql {
namespace {

bool MayChangeValues(const ColumnSpec& before, const ColumnSpec& after) {
  const bool both_texts = !before.charset.empty() && !after.charset.empty();
  // Outside strict mode, the server makes each value fit.
  return (after.not_null && !before.not_null) || (after.generated && after != before) ||
         (both_texts && before.charset != after.charset && after.charset != "utf8mb4") ||
         (both_texts && after.facts().bytes != 0 && after.facts().bytes < before.facts().bytes) ||
         (before.charset.empty() && before.type == after.type &&
          before.arguments != after.arguments && before.facts().family != Family::kInteger &&
          before.facts().family != Family::kEnum && before.facts().family != Family::kSet &&
          before.facts().family != Family::kDecimal);
}

}  // namespace

Repair EffectOnRows(const TableSpec& before, const TableSpec& after) {
  Repair repair;
  for (const ColumnSpec& column : after.columns) {
    const auto old = std::ranges::find(before.columns, column.number, &ColumnSpec::number);
    const std::string name = Quote(column.name, '"');
    if (old != before.columns.end()) {
      if (!MayChangeValues(*old, column)) continue;
      repair.Merge({.changed = RowScope::All(), .cause = "may have other values in " + name});
    } else if (column.not_null || column.generated || !column.default_sql.empty() ||
               column.type == "timestamp") {
      repair.Merge({.changed = {.columns = {column.name}},
                    .cause = fmt::format("has the new column {} with a value in each row", name)});
    }
  }
  return repair;
}

void Renumber(TableSpec& spec, const TableSpec& earlier) {
  // One that has lost its name may be hidden, so a new name is taken for a rename.
  std::vector<std::int32_t> unnamed;
  for (const ColumnSpec& column : earlier.columns) {
    if (spec.Find(column.name) == nullptr) unnamed.push_back(column.number);
  }
  std::ranges::reverse(unnamed);
  spec.last_number = earlier.last_number;
  std::map<std::int32_t, std::int32_t> numbers;
  for (ColumnSpec& column : spec.columns) {
    std::int32_t& number = numbers[column.number];
    if (const ColumnSpec* same = earlier.Find(column.name)) {
      number = same->number;
    } else if (!unnamed.empty()) {
      number = unnamed.back();
      unnamed.pop_back();
    } else {
      number = ++spec.last_number;
    }
    column.number = number;
  }
  for (std::int32_t& number : spec.key) number = numbers.at(number);
  for (IndexSpec& index : spec.indexes) {
    for (std::int32_t& number : index.columns) number = numbers.at(number);
  }
  for (ForeignKey& key : spec.foreign_keys) {
    for (std::int32_t& number : key.columns) number = numbers.at(number);
  }
}

}  // namespace vastcdc::mysql

#include "worker/format/decoding.h"

#include <algorithm>

#include "common/base/text.h"

namespace vastcdc {

Value ValueOfToken(std::string_view token) {
  token = Trim(token);
  return token == "null" ? Value() : Value{Value::State::kFormatted, token};
}

// Members come in column order, unless the table has been altered.
void PlaceMembers(const TableSchema& schema, std::span<const Member> members,
                  std::vector<Value>& row) {
  const auto& columns = schema.columns;
  auto next = columns.begin();
  for (const Member& member : members) {
    const bool in_order = next != columns.end() && next->name == member.name;
    const auto column = in_order ? next : std::ranges::find(columns, member.name, &Column::name);
    if (column == columns.end()) continue;
    row[column - columns.begin()] = member.value;
    next = column + 1;
  }
}

PlanIndex::PlanIndex(std::vector<TablePlan> plans) : plans_(std::move(plans)) {
  for (std::size_t i = 0; i < plans_.size(); ++i) {
    const TableName& name = plans_[i].schema->name;
    places_[{name.table, name.schema, plans_[i].topic}] = i;
  }
}

std::optional<std::size_t> PlanIndex::Find(std::string_view topic, std::string_view schema,
                                           std::string_view table) const {
  const auto found = places_.find({table, schema, topic});
  if (found == places_.end()) return std::nullopt;
  return found->second;
}

}  // namespace vastcdc

#include "worker/subscription/table_rules.h"

#include "worker/subscription/hiding.h"

namespace vastcdc {

TableRules::TableRules(const Pipeline& subscription, const TableName& name,
                       const NameHistory* history)
    : own(FindRule(subscription.tables.rules, name)),
      top(FindRule(TopRules(subscription), name)),
      hiding(HidingRules(TopRules(subscription), name, history)),
      of_top(hiding.size()) {
  std::ranges::copy(HidingRules(subscription.tables.rules, name, history),
                    std::back_inserter(hiding));
}

std::uint32_t TableRules::FilterDigest() const {
  std::uint32_t digest = 0;
  for (const TableRule* rule : hiding) digest += rule->where_digest;
  return digest;
}

bool FiltersRows(std::span<const TableRule* const> rules) {
  return !std::ranges::all_of(rules, &Where::empty, &TableRule::where);
}

bool HidesColumns(std::span<const TableRule* const> rules) {
  return std::ranges::any_of(rules, [](const TableRule* rule) {
    return !rule->columns.empty() || !rule->drop_columns.empty() || !rule->masks.empty();
  });
}

}  // namespace vastcdc

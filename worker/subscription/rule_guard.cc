#include "worker/subscription/rule_guard.h"

#include <set>

#include "worker/subscription/causes.h"
#include "worker/subscription/hiding.h"
#include "worker/subscription/table_rules.h"

namespace vastcdc {
namespace {

// Version 1 stored no definitions, but its fingerprints change with the name.
bool IsRenamed(const TrackedTables& tracked, TableId id, const CapturedTable& table) {
  const auto known = tracked.definitions->tables.find(id);
  if (known != tracked.definitions->tables.end()) return known->second.schema->name != table.name;
  return HasChanged(tracked.fingerprints.at(id), table.fingerprint);
}

}  // namespace

void GuardHiddenValues(const std::vector<TableRule>& rules, const CapturedTables& captured,
                       const SharedTables& tracked) {
  std::set<const TableRule*> used;
  const TableName* exposed = nullptr;
  for (const auto& [id, table] : captured.tables) {
    const bool has_history = tracked && tracked->names.contains(id);
    const auto hiding =
        HidingRules(rules, table.name, has_history ? &tracked->names.at(id) : nullptr);
    used.insert(hiding.begin(), hiding.end());
    // Where no names were stored, a renamed table may be the one that a rule means.
    const bool is_renamed =
        tracked && tracked->names.empty() && tracked->knows(id) && IsRenamed(*tracked, id, table);
    const bool is_new = !tracked || is_renamed || (table.asked_for && !tracked->knows(id));
    const bool shows_more =
        tracked && ((tracked->state.filtered.contains(id) && !FiltersRows(hiding)) ||
                    (tracked->state.redacted.contains(id) && !HidesColumns(hiding)));
    if ((is_new && hiding.empty()) || shows_more) exposed = &table.name;
  }
  if (exposed == nullptr) return;
  for (const TableRule& rule : rules) {
    if (!rule.hides_values() || used.contains(&rule)) continue;
    throw Error(
        kRuleUnused,
        "the rule {} hides {}, but is the first to fit no table, and {} would now be sent in full",
        rule.match.text(), rule.where.empty() ? "columns" : "rows", exposed->ToString());
  }
}

}  // namespace vastcdc

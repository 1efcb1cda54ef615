#include "worker/subscription/rule_guard.h"

#include <set>

#include "worker/subscription/causes.h"
#include "worker/subscription/hiding.h"

namespace vastcdc {

void GuardHiddenValues(const std::vector<TableRule>& rules, const CapturedTables& captured,
                       const SharedPlan& plan) {
  std::set<const TableRule*> used;
  const TableName* newcomer = nullptr;
  for (const auto& [id, table] : captured.tables) {
    const bool has_history = plan && plan->names.contains(id);
    const auto hiding = HidingRules(rules, table.name, has_history ? &plan->names.at(id) : nullptr);
    used.insert(hiding.begin(), hiding.end());
    // A plan of version 1 has no names, so a renamed table may be the one that a rule means.
    const bool is_renamed = plan && plan->names.empty() && plan->memberships.contains(id) &&
                            plan->memberships.at(id) != table.membership;
    const bool is_new = !plan || is_renamed || (table.asked_for && !plan->known.contains(id));
    if (is_new && hiding.empty()) newcomer = &table.name;
  }
  if (newcomer == nullptr) return;
  for (const TableRule& rule : rules) {
    if (!rule.hides_values() || used.contains(&rule)) continue;
    throw Error(kRuleUnused,
                "the rule {} hides columns, but is the first to fit no table, and {} "
                "would now be sent in full",
                rule.match.text(), newcomer->ToString());
  }
}

}  // namespace vastcdc

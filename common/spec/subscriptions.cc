#include "common/spec/subscriptions.h"

#include <algorithm>

#include "common/base/text.h"
#include "common/spec/causes.h"

namespace vastcdc {

std::vector<const Pipeline*> SubscriptionsOf(const Pipeline& pipeline) {
  std::vector<const Pipeline*> all;
  if (!pipeline.subscription.paused) all.push_back(&pipeline);
  for (const Pipeline& named : pipeline.subscriptions) all.push_back(&named);
  return all;
}

std::vector<const Pipeline*> SubscriptionsNamed(const Pipeline& pipeline, const std::string& name) {
  std::vector<const Pipeline*> all = SubscriptionsOf(pipeline);
  if (name.empty()) return all;
  std::vector<std::string> names;
  for (const Pipeline* one : all) {
    if (one->subscription.name == name) return {one};
    names.push_back(one->subscription.name);
  }
  const std::optional<std::string> nearest = NearestName(name, names);
  throw Error(kUnknownSubscription, "the manifest has no subscription {}{}", Quote(name, '"'),
              nearest ? fmt::format(". Did you mean \"{}\"?", *nearest) : "");
}

bool Selects(const Pipeline& subscription, const TableName& table) {
  const auto& top = subscription.subscription.top;
  return subscription.tables.selection.Selects(table) && (!top || top->selection.Selects(table));
}

const std::vector<TableRule>& TopRules(const Pipeline& subscription) {
  static const std::vector<TableRule> none;
  return subscription.subscription.top ? subscription.subscription.top->rules : none;
}

bool HidesAny(const Pipeline& pipeline) {
  const auto by_own_rules = [](const Pipeline& one) { return HidesAny(one.tables.rules); };
  return by_own_rules(pipeline) || HidesAny(TopRules(pipeline)) ||
         std::ranges::any_of(pipeline.subscriptions, by_own_rules);
}

bool AllowsOperation(const Pipeline& subscription, const TableName& table,
                     TableRule::Operation operation) {
  const auto allows = [&](const std::vector<TableRule>& rules) {
    const TableRule* rule = FindRule(rules, table);
    return rule == nullptr || rule->operations.empty() || rule->operations.contains(operation);
  };
  return allows(subscription.tables.rules) && allows(TopRules(subscription));
}

Error Blame(const Pipeline& subscription, const Error& error) {
  if (subscription.subscription.is_default() || error.retryable()) return error;
  return error.InSubscription(subscription.subscription.name);
}

}  // namespace vastcdc

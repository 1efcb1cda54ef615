#pragma once

#include <map>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/spec/pipeline.h"

// What holds for a subscription, given that the top level's `tables` applies to it too.
namespace vastcdc {

// By topic, the subscription that it belongs to.
using TopicOwners = std::map<std::string, const Pipeline*, std::less<>>;

[[nodiscard]] inline std::set<std::string> NamesOf(const TopicOwners& topics) {
  const auto names = topics | std::views::keys;
  return {names.begin(), names.end()};
}

// Also those that are paused. `default` is the first, unless it is turned off.
[[nodiscard]] std::vector<const Pipeline*> SubscriptionsOf(const Pipeline& pipeline);
// Only the one of that name, or all for an empty name. Throws UnknownSubscription.
[[nodiscard]] std::vector<const Pipeline*> SubscriptionsNamed(const Pipeline& pipeline,
                                                              const std::string& name);

[[nodiscard]] bool Selects(const Pipeline& subscription, const TableName& table);
// None for `default`.
[[nodiscard]] const std::vector<TableRule>& TopRules(const Pipeline& subscription);
// Whether a rule hides columns or rows from it, or from a subscription that it lists.
[[nodiscard]] bool HidesAny(const Pipeline& pipeline);
// Whether the table's rules let the operation through.
[[nodiscard]] bool AllowsOperation(const Pipeline& subscription, const TableName& table,
                                   TableRule::Operation operation);

// An error that trying again does not cure, as that subscription's. `default`'s are the pipeline's.
[[nodiscard]] Error Blame(const Pipeline& subscription, const Error& error);

}  // namespace vastcdc

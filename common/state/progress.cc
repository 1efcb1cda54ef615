#include "common/state/progress.h"

#include "common/base/text.h"
#include "common/spec/pipeline.h"

namespace vastcdc {

std::string SourceIdentity::Describe() const {
  std::vector<std::string> parts;
  parts.reserve(identity.size());
  for (const auto& [name, value] : identity) parts.emplace_back(name).append(" ").append(value);
  return Join(parts, ", ");
}

SharedTables Progress::TablesOf(const std::string& subscription) const {
  if (subscription == kDefaultSubscription) return tables;
  if (!subscriptions || !subscriptions->by_name.contains(subscription)) return {};
  return subscriptions->by_name.at(subscription);
}

void Progress::SetTables(const std::string& subscription, SharedTables revised) {
  if (subscription == kDefaultSubscription) return void(tables = std::move(revised));
  SubscriptionTables all = subscriptions ? *subscriptions : SubscriptionTables();
  all.Set(subscription, revised);
  subscriptions = Shared(std::move(all));
}

}  // namespace vastcdc

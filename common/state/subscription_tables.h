#pragma once

#include <map>
#include <string>

#include "common/state/tracked_tables.h"

namespace vastcdc {

// The tracked tables of the subscriptions that a manifest lists.
struct SubscriptionTables {
  std::uint64_t revision = 0;  // Rises with each edit.
  std::map<std::string, SharedTables> by_name;
  // Those of `by_name`, gathered so that they are serialized only when one of them changes.
  Shared<SubscriptionDefinitions> definitions{SubscriptionDefinitions()};

  // Null `tables` remove the subscription.
  void Set(const std::string& name, const SharedTables& tables);

  friend bool operator==(const SubscriptionTables&, const SubscriptionTables&) = default;
};

// Compressed JSON in base64, since the subscriptions are much alike and each commit carries them.
// It lacks the definitions.
[[nodiscard]] std::string Serialize(const SubscriptionTables& tables);
// Throws CheckpointDamaged, naming `where`.
[[nodiscard]] SubscriptionTables ParseSubscriptionTables(std::string_view text,
                                                         const SubscriptionDefinitions& definitions,
                                                         std::string_view where);

}  // namespace vastcdc

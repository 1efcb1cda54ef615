#pragma once

#include "common/spec/subscriptions.h"
#include "worker/subscription/causes.h"

namespace vastcdc {

// Throws TopicShared if another subscription has the topic: its consumers would get these records.
inline void ClaimTopic(TopicOwners& owners, const std::string& topic,
                       const Pipeline& subscription) {
  const std::string& owner =
      owners.try_emplace(topic, &subscription).first->second->subscription.name;
  if (owner == subscription.subscription.name) return;
  throw Blame(subscription,
              Error(kTopicShared, "the topic {} belongs to the subscription {}", topic, owner));
}

}  // namespace vastcdc

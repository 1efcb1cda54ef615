#pragma once

#include <memory>
#include <vector>

#include "worker/pipeline/context.h"

// Which subscriptions take part in an attempt. That is settled at its start, so a subscription is
// suspended or taken back by ending the attempt, as everything else is recovered from.
namespace vastcdc {

struct ActiveSubscription {
  Subscription subscription;
  std::unique_ptr<const Format> format;
  std::set<std::string> topics;
};

struct Roster {
  // `default` is the first. If it is turned off it has no topics, and only follows the tables.
  std::vector<ActiveSubscription> active;
  TopicOwners claimed;  // Also the topics of those that are paused or suspended.

  [[nodiscard]] const ActiveSubscription* Find(const std::string& name) const;
  [[nodiscard]] TopicOwners TopicsInUse() const;
};

// Whether an error sets the subscription aside rather than stalling the pipeline: if it says so, or
// until it has finished the snapshots of its start, of a change, or of its return.
[[nodiscard]] bool MaySuspend(const Pipeline& subscription,
                              const std::optional<Progress>& progress);

// Finds what is wrong with one subscription, short of asking the sink, and throws that. It adds its
// topics to `claimed`.
[[nodiscard]] ActiveSubscription StartSubscription(
    const Pipeline& subscription, const SecretReader& secrets, Connectors& connectors,
    const CapturedTables& captured, const std::optional<Progress>& stored, TopicOwners& claimed);

// Suspends those that cannot start, and throws for one that must not be suspended.
[[nodiscard]] Roster StartSubscriptions(WorkerContext& context, const CapturedTables& captured,
                                        const std::optional<Progress>& stored,
                                        const WaitContext& wait, Instant now);

}  // namespace vastcdc

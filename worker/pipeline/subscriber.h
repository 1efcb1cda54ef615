#pragma once

#include "worker/pipeline/schema_follower.h"
#include "worker/pipeline/subscription_progress.h"
#include "worker/pipeline/table_follower.h"
#include "worker/snapshot/repair_pacer.h"
#include "worker/snapshot/snapshotter.h"

namespace vastcdc {

// What the dispatcher keeps for one subscription. Each follows the catalog and the DDL by itself,
// as if the source captured only its tables.
struct Subscriber {
  // The references must outlive it.
  Subscriber(const Subscription& subscription, ProgressWriter& writer, StatusTracker& tracker,
             snapshot::Snapshotter::Parts snapshots)
      : pipeline(subscription.pipeline()),
        own(subscription, writer, tracker),
        follower(pipeline, tracker),
        schemas(pipeline),
        snapshotter(pipeline, own, std::move(snapshots)) {}

  // Only `default` takes part while it is off, since the others and the source rely on its tables.
  [[nodiscard]] bool sends() const { return !pipeline.subscription.paused; }
  [[nodiscard]] const Subscription& subscription() const { return own.subscription(); }
  [[nodiscard]] const CapturedTables& captured() const { return *follower.captured(); }
  [[nodiscard]] SchemaFollower::Now present() const {
    return {own.progress(), own.subscription(), captured()};
  }

  const Pipeline& pipeline;
  SubscriptionProgress own;
  TableFollower follower;
  SchemaFollower schemas;
  snapshot::Snapshotter snapshotter;
  snapshot::RepairPacer pacer;
};

}  // namespace vastcdc

#pragma once

#include <vector>

#include "worker/pipeline/subscriber.h"

namespace vastcdc {

// Runs the snapshotters of all subscriptions as one. It looks only at those that have work, so a
// subscription that only streams costs a transaction nothing here.
class SnapshotTurns {
 public:
  // `senders` and the writer must outlive it.
  SnapshotTurns(const std::vector<Subscriber*>& senders, const ProgressWriter& writer)
      : senders_(senders), writer_(writer) {}

  // After any edit of any subscription's tables, or a poll.
  void Refresh(Instant now);

  // As in Snapshotter, for all.
  void Observe(const Batch& batch, Instant now);
  bool Advance(snapshot::Turn turn);
  [[nodiscard]] bool Holds(const Offset& upcoming) const;
  [[nodiscard]] bool busy() const;
  [[nodiscard]] bool started() const;
  [[nodiscard]] bool in_long_read() const;
  // Also that no deferred repair is left.
  [[nodiscard]] bool settled() const;

  // For each subscription that is to get rows of the view, those of its tables.
  struct ReachedView {
    Offset end;
    std::map<const SubscriptionProgress*, TableSchemas> tables;
  };
  [[nodiscard]] std::optional<ReachedView> TakeReachedView(const Offset* upcoming);

 private:
  const std::vector<Subscriber*>& senders_;
  const ProgressWriter& writer_;
  std::vector<Subscriber*> working_;
  std::size_t turn_ = 0;
};

}  // namespace vastcdc

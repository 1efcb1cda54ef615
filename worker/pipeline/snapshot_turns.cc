#include "worker/pipeline/snapshot_turns.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/spec/subscriptions.h"

namespace vastcdc {

void SnapshotTurns::Refresh(Instant now) {
  if (senders_.size() > 1) {
    std::vector<SubscriptionProgress*> all;
    all.reserve(senders_.size());
    for (Subscriber* one : senders_) all.push_back(&one->own);
    SubscriptionProgress::ShareCopies(all);
  }
  working_.clear();
  for (Subscriber* one : senders_) {
    one->snapshotter.TakeRestarted(now);
    if (one->snapshotter.idle()) one->snapshotter.Stop();
    if (!one->snapshotter.idle() || !one->own.snapshots().empty()) working_.push_back(one);
  }
}

void SnapshotTurns::Observe(const Batch& batch, Instant now) {
  bool edited = false;
  for (Subscriber* one : working_) {
    for (const TableId table : one->snapshotter.Observe(batch)) {
      log::Warn(
          "a copy starts over, since a row changed its key and came without its large values");
      one->own.StartOver(table);
      edited = true;
    }
  }
  if (edited) Refresh(now);
}

bool SnapshotTurns::Advance(snapshot::Turn turn) {
  const std::uint64_t revision = writer_.progress().revision();
  bool sent = false;
  for (std::size_t i = 0; i < working_.size(); ++i) {
    Subscriber& one = *working_[(turn_ + i) % working_.size()];
    try {
      sent = one.snapshotter.Advance(turn) || sent;
    } catch (const Error& error) {
      if (writer_.sink().failed()) throw;
      throw Blame(one.pipeline, error);
    }
    // Whoever has edited may have done so for others too.
    if (sent || writer_.progress().revision() != revision) {
      ++turn_;
      Refresh(turn.now);
      return sent;
    }
  }
  return false;
}

bool SnapshotTurns::Holds(const Offset& upcoming) const {
  return std::ranges::any_of(
      working_, [&](const Subscriber* one) { return one->snapshotter.Holds(upcoming); });
}

bool SnapshotTurns::busy() const {
  return std::ranges::any_of(working_,
                             [](const Subscriber* one) { return one->snapshotter.busy(); });
}

bool SnapshotTurns::started() const {
  return std::ranges::all_of(working_,
                             [](const Subscriber* one) { return one->snapshotter.started(); });
}

bool SnapshotTurns::in_long_read() const {
  return std::ranges::any_of(working_,
                             [](const Subscriber* one) { return one->snapshotter.in_long_read(); });
}

bool SnapshotTurns::settled() const {
  return std::ranges::all_of(senders_, [](const Subscriber* one) {
    return one->snapshotter.settled() && one->own.tables().state.deferred.empty();
  });
}

std::optional<SnapshotTurns::ReachedView> SnapshotTurns::TakeReachedView(const Offset* upcoming) {
  for (Subscriber* one : working_) {
    const std::optional<snapshot::Window::View> view = one->snapshotter.TakeReachedView(upcoming);
    if (!view) continue;
    ReachedView reached{view->end, {{&one->own, view->tables}}};
    for (const auto& table : view->tables) {
      for (const SubscriptionProgress* follower : one->own.FollowersOf(table.first))
        reached.tables[follower].insert(table);
    }
    return reached;
  }
  return std::nullopt;
}

}  // namespace vastcdc

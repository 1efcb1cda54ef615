#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "worker/pipeline/progress_writer.h"
#include "worker/snapshot/chunk.h"

namespace vastcdc {

// One subscription's part of the progress, and the way of its snapshots' chunks to the sink.
//
// Subscriptions whose copies of a table stand at the same point share one read. The first is the
// leader: only its snapshotter sees the copy, and each chunk goes to the followers too. A chunk has
// the table's own rows, so it suits any filter, rule and format.
class SubscriptionProgress final : public snapshot::ChunkWriter {
 public:
  // The writer and the tracker must outlive it.
  SubscriptionProgress(const Subscription& subscription, ProgressWriter& writer,
                       StatusTracker& tracker);

  // After any edits, and before the snapshotters go on.
  static void ShareCopies(std::span<SubscriptionProgress* const> all);
  [[nodiscard]] std::span<SubscriptionProgress* const> FollowersOf(TableId table) const;
  // Itself, unless it follows another.
  [[nodiscard]] const SubscriptionProgress& LeaderOf(TableId table) const;

  [[nodiscard]] const Progress& progress() const override { return writer_.progress(); }
  [[nodiscard]] const Subscription& subscription() const override { return subscription_; }
  [[nodiscard]] const std::map<TableId, TableSnapshot>& snapshots() const override {
    return leaders_.empty() ? tables().state.snapshots : unshared_;
  }
  std::uint64_t Write(const Offset& offset, std::span<const snapshot::Chunk> chunks) override;
  Position FlushAt(const Offset& offset) override;
  void RequestOffset() override { writer_.RequestOffset(); }
  void NoteResync(const Incident& outcome, std::uint64_t changes) override {
    tracker_.NoteResync(outcome, changes);
  }
  std::set<TableId> TakeRestarted() override { return std::exchange(restarted_, {}); }

  // False if the edit changed nothing.
  bool EditTables(const std::function<void(TrackedTables&)>& edit);
  // For tables whose open views have become useless.
  void Restart(const std::set<TableId>& tables);
  // For the copy of a table that it makes, and so also for its followers'.
  void StartOver(TableId table);
  // Takes in the top level's tables as they are now.
  void FollowTop() {
    subscription_ = subscription_.With(subscription_.tables(), progress().tables);
  }

 private:
  using Followers = std::map<TableId, std::vector<SubscriptionProgress*>>;
  using Leaders = std::map<TableId, SubscriptionProgress*>;
  // The chunks of one call that each subscription gets.
  using Shares = std::map<SubscriptionProgress*, std::vector<const snapshot::Chunk*>>;

  [[nodiscard]] bool HasSameCopy(const SubscriptionProgress& other, TableId table) const;
  void Regroup(Followers followers, Leaders leaders);
  void ListUnshared();
  // Itself, and those of its followers whose copies are still the same.
  [[nodiscard]] std::vector<SubscriptionProgress*> GroupOf(TableId table);
  void StoreAsRunning(std::span<const snapshot::Chunk> chunks);
  // `earlier` are the chunks of this call that it has had.
  [[nodiscard]] CopyMarks MarksOf(const snapshot::Chunk& chunk,
                                  std::span<const snapshot::Chunk* const> earlier);
  void Complete(std::span<const snapshot::Chunk* const> chunks);

  Subscription subscription_;
  ProgressWriter& writer_;
  StatusTracker& tracker_;
  bool copying_ = false;  // Rows have been sent since the last time that no snapshot was left.
  std::set<TableId> restarted_;
  Followers followers_;
  Leaders leaders_;
  std::map<TableId, TableSnapshot> unshared_;  // While it has leaders.
};

}  // namespace vastcdc

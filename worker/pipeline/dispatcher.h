#pragma once

#include <deque>
#include <optional>
#include <unordered_set>

#include "worker/pipeline/replay.h"
#include "worker/pipeline/snapshot_turns.h"
#include "worker/pipeline/subscription_start.h"

namespace vastcdc {

// Merges the stream's batches and the snapshots' chunks into one order, for all subscriptions. It
// alone owns the progress. Its arguments must outlive it.
class Dispatcher {
 public:
  Dispatcher(WorkerContext& context, Progress progress, const Roster& roster, ChangeStream& stream,
             Sink& sink, Committer& committer, const snapshot::Snapshotter::Parts& snapshots);

  // Delivers at most one batch and a few chunks. It waits briefly if there is nothing to do. False
  // if it holds a batch back for a snapshot, in which case the caller should pause.
  bool Step(Instant now);
  // Ends the snapshots, and waits until all that was written is durable.
  void Flush();

  [[nodiscard]] const Progress& progress() const { return writer_.progress(); }
  [[nodiscard]] bool replayed() const { return replay_.over(); }
  // Whether no snapshot is left that can be made, after the DDL from before the start.
  [[nodiscard]] bool settled() const {
    return top().schemas.has_compared() && snapshots_.settled();
  }
  [[nodiscard]] bool idle() const { return !batch_ && !stream_.HasInput(); }
  [[nodiscard]] const SnapshotTurns& snapshots() const { return snapshots_; }

 private:
  // What DDL calls for in one subscription.
  using FindOutcome = std::function<std::optional<schema::Outcome>(Subscriber&)>;
  using Outcomes =
      std::vector<std::optional<schema::Outcome>>;  // By sender. Empty if none has any.

  void Receive();
  void Deliver(Instant now);
  // For a batch that may have news of the tables for some subscription.
  void DeliverWithNews(const Batch& batch, Instant now);
  void PollIfNeeded(const SchemaPtr& schema, const Offset& at, Instant now);
  void Upkeep(Instant now);
  void FollowTables(Instant now);
  // True if the stream has had news of the tables.
  bool FollowLog(Instant now);
  void PollNow(Instant now);
  // Tells consumers of the DDL that the stream has reached.
  void FollowSchemas(Instant now);
  void FollowView(const SnapshotTurns::ReachedView& view, Instant now);

  [[nodiscard]] Outcomes Gather(const FindOutcome& find);
  [[nodiscard]] std::vector<Recipient> RecipientsOf(const Outcomes& outcomes) const;
  // For DDL that stands by itself, at an offset that the stream has reached. False if there is
  // none.
  bool Write(const Offset& offset, const FindOutcome& find, Instant now);
  void Adopt(Outcomes outcomes, Instant now);
  [[nodiscard]] const Subscriber& top() const { return subscribers_.front(); }

  WorkerContext& context_;
  ChangeStream& stream_;
  Sink& sink_;
  Committer& committer_;
  ProgressWriter writer_;
  Replay replay_;
  std::deque<Subscriber> subscribers_;  // As in the roster.
  std::vector<Subscriber*> senders_;
  std::vector<Recipient> recipients_;  // Of a batch without DDL.
  SnapshotTurns snapshots_;

  // Versions of tables that are news to no subscription, as of that revision and the last poll.
  std::unordered_set<SchemaPtr> familiar_;
  std::uint64_t familiar_at_ = 0;
  std::optional<Batch> batch_;  // The next to deliver.
  bool sent_chunks_ = false;    // In the last step.
  Instant chunks_due_at_;
  Instant upkeep_at_;
};

}  // namespace vastcdc

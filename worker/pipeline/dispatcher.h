#pragma once

#include <optional>

#include "worker/pipeline/progress_writer.h"
#include "worker/pipeline/replay.h"
#include "worker/pipeline/schema_follower.h"
#include "worker/pipeline/table_follower.h"
#include "worker/snapshot/repair_pacer.h"
#include "worker/snapshot/snapshotter.h"

namespace vastcdc {

// Merges the stream's batches and the snapshots' chunks into one order. It alone owns the progress.
// Its arguments must outlive it.
class Dispatcher {
 public:
  Dispatcher(WorkerContext& context, Progress progress, const Subscription& subscription,
             ChangeStream& stream, Sink& sink, Committer& committer,
             snapshot::Snapshotter::Parts snapshots);

  // Delivers at most one batch and a few chunks. It waits briefly if there is nothing to do. False
  // if it holds a batch back for a snapshot, in which case the caller should pause.
  bool Step(Instant now);
  // Ends the snapshots, and waits until all that was written is durable.
  void Flush();

  [[nodiscard]] const Progress& progress() const { return writer_.progress(); }
  [[nodiscard]] bool replayed() const { return replay_.over(); }
  // Whether no snapshot is left that can be made, after the DDL from before the start.
  [[nodiscard]] bool settled() const {
    return schemas_.has_compared() && snapshotter_.settled() &&
           progress().tables->subscription().deferred.empty();
  }
  [[nodiscard]] bool idle() const { return !batch_ && !stream_.HasInput(); }
  [[nodiscard]] const snapshot::Snapshotter& snapshotter() const { return snapshotter_; }

 private:
  void Receive();
  void Deliver(Instant now);
  void FollowTables(Instant now);
  // True if the stream has had news of the tables.
  bool FollowLog(Instant now);
  void PollNow(Instant now);
  // Tells consumers of the DDL that the stream has reached.
  void FollowSchemas(Instant now);
  void Write(const Offset& offset, std::optional<schema::Outcome> ddl, Instant now);
  [[nodiscard]] SchemaFollower::Now Present() const;
  void Report(Instant now);

  const Pipeline& pipeline_;
  ChangeStream& stream_;
  Sink& sink_;
  Committer& committer_;
  StatusTracker& tracker_;
  ProgressWriter writer_;
  Replay replay_;
  TableFollower follower_;
  SchemaFollower schemas_;
  snapshot::Snapshotter snapshotter_;
  snapshot::RepairPacer pacer_;

  std::optional<Batch> batch_;  // The next to deliver.
  bool sent_chunks_ = false;    // In the last step.
  Instant chunks_due_at_;
  Instant upkeep_at_;
};

}  // namespace vastcdc

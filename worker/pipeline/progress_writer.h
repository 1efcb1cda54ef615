#pragma once

#include <functional>
#include <optional>

#include "worker/pipeline/committer.h"
#include "worker/schema/edit.h"
#include "worker/sink/sink.h"
#include "worker/snapshot/chunk.h"

namespace vastcdc {

// The dispatcher's way to the sink. It gives out the positions, keeps the progress in step with
// what is written, and hands the committer what has become durable. Its arguments must outlive it.
class ProgressWriter : public snapshot::ChunkWriter {
 public:
  ProgressWriter(const Pipeline& pipeline, Progress progress, const Subscription& subscription,
                 Sink& sink, ChangeStream& stream, Committer& committer, StatusTracker& tracker);

  [[nodiscard]] const Progress& progress() const override { return progress_; }
  [[nodiscard]] const Subscription& subscription() const override { return subscription_; }
  std::uint64_t Write(const Offset& offset, std::span<const snapshot::Chunk> chunks) override;
  Position FlushAt(const Offset& offset) override;
  void RequestOffset() override { stream_.RequestOffset(); }
  void NoteResync(const Incident& outcome, std::uint64_t changes) override {
    tracker_.NoteResync(outcome, changes);
  }
  std::set<TableId> TakeRestarted() override { return std::exchange(restarted_, {}); }

  // For a streamed batch past the progress. It counts once a mark follows.
  void Write(Batch batch);
  // The same, with the DDL that it shows.
  void Write(Batch batch, schema::Outcome ddl);
  // For DDL that stands by itself, at an offset that the stream has reached. It marks.
  void Write(const Offset& offset, schema::Outcome ddl);
  // No transaction before the horizon is yet to come.
  void SetHorizon(Horizon horizon) { progress_.horizon = horizon; }
  // False if the edit changed nothing.
  bool EditTables(const std::function<void(TrackedTables&)>& edit);
  void Mark() { sink_.Mark(progress_); }
  void Poll(Sink::Wait wait);

 private:
  void Adopt(schema::Outcome ddl);
  void MoveTo(const Offset& offset);
  void StoreAsRunning(std::span<const snapshot::Chunk> chunks);
  void Complete(std::span<const snapshot::Chunk> chunks);

  const Pipeline& pipeline_;
  Progress progress_;
  Subscription subscription_;
  Sink& sink_;
  ChangeStream& stream_;
  Committer& committer_;
  StatusTracker& tracker_;
  // A stream that misses changes notes no commit, since a replay of it would not have the same.
  const bool notes_commits_;
  bool copying_ = false;  // Rows have been sent since the last time that no snapshot was left.
  std::optional<Offset> undelivered_;  // The last transaction written, until it is durable.
  std::optional<Commit> delivered_commit_;
  std::set<TableId> restarted_;
};

}  // namespace vastcdc

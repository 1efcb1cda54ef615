#pragma once

#include <optional>

#include "worker/pipeline/committer.h"
#include "worker/sink/sink.h"

namespace vastcdc {

// The dispatcher's way to the sink. It gives out the positions, keeps the progress in step with
// what is written, and hands the committer what has become durable. Its arguments must outlive it.
class ProgressWriter {
 public:
  ProgressWriter(Progress progress, Sink& sink, ChangeStream& stream, Committer& committer,
                 StatusTracker& tracker);

  [[nodiscard]] const Progress& progress() const { return progress_; }
  [[nodiscard]] const Sink& sink() const { return sink_; }

  // For a streamed batch past the progress. It counts once a mark follows.
  void Write(Batch batch, std::span<const Recipient> recipients);
  // For a snapshot's rows, or for DDL that stands by itself, at the progress's offset. Returns how
  // many dead letters it has made.
  std::uint64_t Append(Batch batch, std::span<const Recipient> recipients);
  // For an offset that the stream has reached. The progress stays if it is further.
  void MoveTo(const Offset& offset);
  // No transaction before the horizon is yet to come.
  void SetHorizon(Horizon horizon) { progress_.horizon = horizon; }
  void SetTables(const std::string& subscription, SharedTables tables) {
    progress_.SetTables(subscription, std::move(tables));
  }

  void Mark() { sink_.Mark(progress_); }
  void Poll(Sink::Wait wait);
  // Makes all records so far durable, and returns the position past them.
  Position Flush();
  // The same, and then stores the progress.
  void Save();
  void TrySave();  // As in Committer.
  void RequestOffset() { stream_.RequestOffset(); }

 private:
  Progress progress_;
  Sink& sink_;
  ChangeStream& stream_;
  Committer& committer_;
  StatusTracker& tracker_;
  // A stream that misses changes notes no commit, since a replay of it would not have the same.
  const bool notes_commits_;
  std::optional<Offset> undelivered_;  // The last transaction written, until it is durable.
  std::optional<Commit> delivered_commit_;
};

}  // namespace vastcdc

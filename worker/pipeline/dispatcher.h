#pragma once

#include <functional>
#include <optional>

#include "worker/pipeline/committer.h"
#include "worker/sink/encoding_sink.h"

namespace vastcdc {

// The pipeline thread's way out. It keeps the progress in step with what is written to the sink,
// and hands the committer thread what has become durable. Its arguments must outlive it.
class Dispatcher {
 public:
  // A stream that `misses_commits` notes none, since a replay of it would not have the same.
  Dispatcher(Progress progress, EncodingSink& delivery, Sink& sink, Committer& committer,
             StatusTracker& tracker, bool misses_commits);

  [[nodiscard]] const Progress& progress() const { return progress_; }
  [[nodiscard]] const CopyPlan& plan() const { return *progress_.copies; }
  // False once a call to the sink has failed, after which it can only be discarded.
  [[nodiscard]] bool sound() const { return sound_; }

  // The event must lie past the progress.
  void Deliver(const SourceEvent& event);
  // Says that nothing committed between the progress and `position`.
  void MoveTo(Lsn position);
  // Writes the rows of a copy at the present position, calling `pace` before each. They count once
  // a boundary follows. `marks` need only speak of their table.
  void SendRows(const Transaction& rows, Origin origin, CopyMarks marks,
                const std::function<void()>& pace);
  void Replan(const std::function<void(CopyPlan&)>& edit);
  void Mark();

  void Poll(bool idle);
  void Flush();
  // Flushes, and stores the checkpoint. Returns what the slot was told, if anything.
  std::optional<Lsn> Store();

 private:
  template <typename Call>
  void UseSink(Call call);
  void OnDurable(const std::optional<Progress>& durable);

  EncodingSink& delivery_;
  Sink& sink_;
  Committer& committer_;
  StatusTracker& tracker_;
  Progress progress_;
  const bool misses_commits_;
  std::uint64_t next_ordinal_ = 0;  // At the progress's position.
  bool sound_ = true;
  bool copying_ = false;  // Rows have been sent since the last time that nothing was owed.
  std::optional<Lsn> undelivered_;  // The last transaction written, until it is durable.
  std::optional<Commit> delivered_commit_;
};

}  // namespace vastcdc

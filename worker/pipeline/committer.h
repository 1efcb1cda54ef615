#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>

#include "common/base/executor.h"
#include "worker/pipeline/context.h"
#include "worker/pipeline/topic_watch.h"

namespace vastcdc {

// The time between two polls of a catalog of so many tables.
[[nodiscard]] Duration PollPeriod(const Pipeline& pipeline, std::size_t tables);

// On a thread of its own, it stores what the sink has made durable and only then tells the source,
// and it polls the source's catalog. While it lives, it alone uses the store and the source.
class Committer {
 public:
  // `checkpoint` is as stored with `tables`. `interrupt` ends the attempt's waits. It is used on
  // destruction, and when another worker has taken over: then not even the batch in hand may be
  // finished.
  Committer(WorkerContext& context, Source& source, ChangeStream& stream, Checkpoint checkpoint,
            CapturedTables tables, const TopicWatch& topics, std::stop_source interrupt,
            const ExecutorFactory& new_executor);
  ~Committer();

  // It does not wait.
  void Offer(const Progress& durable);
  // Stores what has been offered and tells the source, now. False if nothing has been offered.
  // `drained` is as in Checkpoint.
  bool Save(bool drained = false);
  // The same, but it only reports a store that is away. True if it has stored.
  bool TrySave();

  // As last found. Each poll gives another object.
  [[nodiscard]] std::shared_ptr<const CapturedTables> tables() const;
  // As last stored.
  [[nodiscard]] std::optional<Progress> progress() const;
  // Polls now, on the caller's thread.
  void PollTables();

  void ThrowIfFailed() const;
  [[nodiscard]] bool fenced() const { return fenced_; }

 private:
  Instant Tick(Instant now);
  void TryToPoll();
  void MeasureLog();

  WorkerContext& context_;
  Source& source_;
  ChangeStream& stream_;
  const TopicWatch& topics_;
  std::stop_source interrupt_;

  // For the committer's thread.
  std::optional<Instant> save_at_;
  Instant poll_at_;
  Instant measure_at_;
  bool in_charge_ = true;
  bool over_wal_warning_ = false;
  Offset log_end_;

  // These two are held while waiting for a server.
  std::mutex source_mutex_;
  std::mutex store_mutex_;

  mutable std::mutex state_mutex_;
  std::optional<Progress> offered_;
  Checkpoint stored_;
  std::shared_ptr<const CapturedTables> tables_;

  std::exception_ptr failure_;  // Written once, before the flags.
  std::atomic<bool> failed_ = false;
  std::atomic<bool> fenced_ = false;
  std::unique_ptr<Executor> executor_;
};

}  // namespace vastcdc

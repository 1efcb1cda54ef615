#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "worker/pipeline/context.h"
#include "worker/source/source.h"

namespace vastcdc {

// The committer thread. It stores what the sink has made durable and only then tells the slot, and
// it looks after the source's tables. While it lives, it alone uses the store and the source.
class Committer {
 public:
  // `checkpoint` is as stored with `tables`. `interrupt` ends the source's calls, and is used on
  // destruction.
  Committer(WorkerContext& context, Source& source, ChangeStream& stream, Checkpoint checkpoint,
            CapturedTables tables, std::stop_source interrupt);
  ~Committer();

  // It does not wait.
  void Offer(const Progress& durable);
  // Stores what has been offered and tells the slot, now. Returns what that was told, if anything.
  std::optional<Lsn> Save();

  // As last found. Each look gives another object.
  [[nodiscard]] std::shared_ptr<const CapturedTables> tables() const;
  // Looks now, on the caller's thread.
  void SyncTables();

  void ThrowIfFailed() const;
  // Once another worker has taken over, not even the transaction in hand may be finished.
  void ThrowIfFenced() const;
  [[nodiscard]] bool fenced() const { return fenced_; }

 private:
  void Run(const std::stop_token& stop);
  bool TrySave();
  void LookAfterSource();
  void MeasureLog();

  WorkerContext& context_;
  Source& source_;
  ChangeStream& stream_;
  std::stop_source interrupt_;
  std::stop_callback<std::function<void()>> on_abort_;
  bool over_wal_warning_ = false;
  Lsn log_end_;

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
  std::jthread thread_;
};

}  // namespace vastcdc

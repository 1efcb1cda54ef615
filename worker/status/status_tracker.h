#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>

#include "common/base/error.h"
#include "common/state/worker_report.h"

namespace vastcdc {

[[nodiscard]] Incident IncidentOf(const Error& error, WallTime time);

// What has been sent to one subscription. Only the pipeline thread adds to it, which spares each
// record a locked instruction.
class SentCount {
 public:
  void Add(std::uint64_t more) { count_.store(value() + more, std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t value() const { return count_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t> count_ = 0;
};

struct SentCounts {
  SentCount rows;
  SentCount bytes;
  SentCount dead_letters;
};

// Where the worker's threads post what they know, for its status. It logs what changes.
// Thread-safe.
class StatusTracker {
 public:
  using State = WorkerReport::State;
  // What can hold up a stream without ending it.
  enum class Part { kSink, kCheckpoint, kHandover };

  explicit StatusTracker(std::string revision) { report_.revision = std::move(revision); }

  void SetState(State state);
  // An attempt has ended with `error`.
  void Fail(const Error& error);
  // Nothing means that the part works.
  void SetTrouble(Part part, const std::optional<Error>& error);
  // For an error that stops nothing.
  void NoteError(const Error& error);
  void NoteGap(const Incident& gap);
  // For one that stops nothing.
  void NoteRepairedGap(const Error& gap);
  void NoteColumnChanges(const std::vector<std::string>& changes);
  void CountSchemaChanges(std::size_t count);
  // A resync has ended, after it sent so many changes.
  void NoteResync(const Incident& outcome, std::uint64_t changes);
  void SetDivergence(DivergenceReport divergence);
  // The counts of what was sent are filled in from CountsOf.
  void SetSubscriptions(std::vector<SubscriptionReport> subscriptions);
  // It lasts as long as the tracker.
  [[nodiscard]] SentCounts& CountsOf(const std::string& subscription);
  void NoteStored(const Checkpoint& checkpoint);
  // For one that the running stream has just stored.
  void NoteSaved(const Checkpoint& checkpoint);
  // The offsets so far were of another source.
  void NoteSwitch();
  // The stream has ended, and begins anew with another manifest. The counters go on.
  void NoteReload(std::string revision);
  void SetTableWarnings(const std::vector<std::string>& warnings);
  void SetCopyWarnings(const std::vector<std::string>& warnings);
  void SetCopyReport(const std::optional<CopyReport>& copy);
  void SetLogEnd(const Offset& end);
  // Nobody measures it any more, and a value that stands still would read as good news.
  void ForgetLag();
  void SetRetainedWal(std::uint64_t bytes);
  void SetRetentionLeft(std::optional<std::chrono::seconds> left);
  void CountDeadLetter(const Error& why);
  void CountReconnect();

  // These take no lock.
  // For the pipeline thread.
  void CountRow(SentCounts& of) {
    of.rows.Add(1);
    sent_.rows.Add(1);
  }
  void CountBytes(SentCounts& of, std::uint64_t bytes) {
    of.bytes.Add(bytes);
    sent_.bytes.Add(bytes);
  }
  void CountTransaction() {
    ++transactions_;
    NoteBetweenTransactions();
  }
  // The sink has all up to here, though the checkpoint may not say so yet. For the pipeline thread.
  void NoteDelivered(const Offset& offset) {
    if (offset.sequence > delivered_.load()) delivered_ = offset.sequence;
  }
  void SetOldestUndelivered(std::optional<WallTime> commit_time) {
    oldest_undelivered_ = commit_time.value_or(WallTime::max());
    NoteBetweenTransactions();
  }
  [[nodiscard]] std::uint64_t rows() const { return sent_.rows.value(); }
  // Those of a transaction that is being sent, unless a copy is sending rows too.
  [[nodiscard]] std::uint64_t rows_of_transaction() const {
    const std::uint64_t before = rows_before_transaction_;
    return oldest_undelivered_.load() == WallTime::max() ? 0 : rows() - before;
  }

  [[nodiscard]] WorkerReport Read() const;
  // Returns early for an update that should be reported at once, and for `stop`.
  void AwaitUpdate(Duration limit, const std::stop_token& stop);

 private:
  void Count(const Error& error);
  void Announce();
  void NoteBetweenTransactions() {
    rows_before_transaction_.store(rows(), std::memory_order_release);
  }
  void ReplaceWarnings(std::vector<std::string>& shown, const std::vector<std::string>& warnings,
                       std::string_view prefix);

  const WallTime started_at_ = WallNow();
  mutable std::mutex mutex_;
  std::condition_variable_any announced_;
  bool has_update_ = false;
  WorkerReport report_;
  std::vector<std::string> copy_warnings_;
  std::set<Part> troubled_;
  std::optional<Offset> log_end_;

  std::map<std::string, SentCounts> sent_by_subscription_;
  SentCounts sent_;
  std::atomic<std::uint64_t> transactions_ = 0;
  std::atomic<std::uint64_t> rows_before_transaction_ = 0;
  std::atomic<std::uint64_t> delivered_ = 0;  // An Offset::sequence.
  std::atomic<WallTime> oldest_undelivered_ = WallTime::max();
};

}  // namespace vastcdc

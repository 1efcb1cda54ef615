#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>

#include "common/base/backoff.h"
#include "common/kube/object.h"

namespace vastcdc::op {

// The keys to reconcile, each at its time. A key is held once however often it is added, is
// with one thread at a time, and waits between turns. Thread-safe.
class WorkQueue {
 public:
  // `min_interval` bounds how hard a storm of changes to one object can drive the operator.
  explicit WorkQueue(Duration min_interval) : min_interval_(min_interval) {}

  // The earliest of the times asked for holds.
  void Add(const kube::ObjectKey& key, Instant due = Now());
  // Waits for a key that is due; nothing once stopped. Give it back with Done or Failed.
  [[nodiscard]] std::optional<kube::ObjectKey> Take(const std::stop_token& stop);
  void Done(const kube::ObjectKey& key);
  // Adds it again, later with each failure in a row.
  void Failed(const kube::ObjectKey& key);

 private:
  struct Entry {
    std::optional<Instant> due;
    Instant not_before;
    bool taken = false;
    Backoff backoff{100ms, 15s};
  };

  void Release(Entry& entry);

  const Duration min_interval_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<kube::ObjectKey, Entry> entries_;
  std::uint64_t changes_ = 0;
};

}  // namespace vastcdc::op

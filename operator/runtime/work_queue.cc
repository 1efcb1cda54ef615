#include "operator/runtime/work_queue.h"

#include <algorithm>

namespace vastcdc::op {

void WorkQueue::Add(const kube::ObjectKey& key, Instant due) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_[key];
  entry.due = std::min(due, entry.due.value_or(due));
  ++changes_;
  changed_.notify_all();
}

std::optional<kube::ObjectKey> WorkQueue::Take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Instant now = Now();
    std::erase_if(entries_, [now](const auto& item) {
      return !item.second.due && !item.second.taken && item.second.not_before <= now;
    });
    auto first = entries_.end();
    Instant first_at = now + 1h;
    for (auto item = entries_.begin(); item != entries_.end(); ++item) {
      const Entry& entry = item->second;
      if (entry.taken || !entry.due || std::max(*entry.due, entry.not_before) >= first_at) continue;
      first = item;
      first_at = std::max(*entry.due, entry.not_before);
    }
    if (first_at <= now) {
      first->second.taken = true;
      first->second.due.reset();
      return first->first;
    }
    changed_.wait_until(lock, stop, first_at, [this, seen = changes_] { return changes_ != seen; });
  }
  return std::nullopt;
}

void WorkQueue::Done(const kube::ObjectKey& key) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.at(key);
  entry.backoff.Reset();
  Release(entry);
}

void WorkQueue::Failed(const kube::ObjectKey& key) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.at(key);
  const Instant retry = Now() + entry.backoff.Next();
  entry.due = std::min(retry, entry.due.value_or(retry));
  Release(entry);
}

void WorkQueue::Release(Entry& entry) {
  entry.taken = false;
  entry.not_before = Now() + min_interval_;
  ++changes_;
  changed_.notify_all();
}

}  // namespace vastcdc::op

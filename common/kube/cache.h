#pragma once

#include <atomic>
#include <concepts>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <thread>
#include <vector>

#include "common/kube/list_watch.h"

namespace vastcdc::kube {

// The objects of one kind, each as a T, which the cache's own thread keeps current. It lags the
// server, even behind our own writes, and goes stale while the server is away. Any thread may read.
template <std::equality_comparable T>
class Cache {
 public:
  using Entry = std::shared_ptr<const T>;

  struct Options {
    Kind kind;
    Scope scope;
    // A change that leaves its result equal goes unreported.
    std::function<T(Json)> transform;
    // Called on the cache's thread once the change can be read, possibly before the constructor
    // has returned. `before` is null for a new object, and `after` for a deleted one.
    std::function<void(const ObjectKey& key, const Entry& before, const Entry& after)> on_change;
  };

  // `client` must outlive the cache.
  Cache(Client& client, Options options)
      : options_(std::move(options)), thread_([this, &client](const std::stop_token& stop) {
          ListAndWatch(
              client, options_.kind, options_.scope, [&] { return Relist(client, stop); },
              std::bind_front(&Cache::Handle, this), stop);
        }) {}

  // Whether the first list is in. Until then, absence means nothing.
  [[nodiscard]] bool synced() const { return synced_; }

  // Null if there is none.
  [[nodiscard]] Entry Find(const ObjectKey& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second;
  }

  [[nodiscard]] std::vector<Entry> All() const {
    const std::scoped_lock lock(mutex_);
    std::vector<Entry> all;
    all.reserve(entries_.size());
    for (const auto& [key, entry] : entries_) all.push_back(entry);
    return all;
  }

 private:
  [[nodiscard]] Entry Transform(Json object) const {
    return std::make_shared<const T>(options_.transform(std::move(object)));
  }

  std::string Relist(Client& client, const std::stop_token& stop) {
    std::map<ObjectKey, Entry> other;
    const auto add = [&](Json object) {
      const ObjectKey key = KeyOf(object);
      other[key] = Transform(std::move(object));
    };
    std::string version = client.List(options_.kind, options_.scope, add, {stop, 60s});
    {
      const std::scoped_lock lock(mutex_);
      entries_.swap(other);
    }
    synced_ = true;
    for (const auto& [key, before] : other) {
      if (!entries_.contains(key)) Report(key, before, nullptr);
    }
    for (const auto& [key, after] : entries_) Report(key, other[key], after);
    return version;
  }

  void Handle(WatchEvent event, Json object) {
    const ObjectKey key = KeyOf(object);
    const Entry before = Find(key);
    const Entry after = event == WatchEvent::kPut ? Transform(std::move(object)) : nullptr;
    {
      const std::scoped_lock lock(mutex_);
      if (after) {
        entries_[key] = after;
      } else {
        entries_.erase(key);
      }
    }
    Report(key, before, after);
  }

  void Report(const ObjectKey& key, const Entry& before, const Entry& after) const {
    const bool same = before && after ? *before == *after : before == after;
    if (!same) options_.on_change(key, before, after);
  }

  const Options options_;
  std::atomic<bool> synced_ = false;
  mutable std::mutex mutex_;
  std::map<ObjectKey, Entry> entries_;  // Only the cache's thread writes, under `mutex_`.
  std::jthread thread_;                 // Last, so that it ends before the rest is destroyed.
};

}  // namespace vastcdc::kube

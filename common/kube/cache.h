#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "common/kube/client.h"

namespace vastcdc::kube {

// A copy of the objects of one kind, which its own thread keeps current by listing and then
// watching. It lags the server, even behind our own writes, and goes stale while the server is
// away. Any thread may read it.
class Cache {
 public:
  using Object = std::shared_ptr<const Json>;

  struct Options {
    Kind kind;
    Scope scope;
    // metadata.managedFields is always removed. If this removes the resourceVersion as well, a
    // change to nothing but trimmed fields goes unreported.
    Trimmer trim;
    // Called on the cache's thread once the change can be read, possibly before the constructor
    // has returned. `before` is null for a new object, and `after` for a deleted one.
    std::function<void(const ObjectKey& key, const Object& before, const Object& after)> on_change;
  };

  // `client` must outlive the cache.
  Cache(Client& client, Options options);

  // Whether the first list is in. Until then, absence means nothing.
  [[nodiscard]] bool synced() const { return synced_; }
  // Null if there is none.
  [[nodiscard]] Object Find(const ObjectKey& key) const;
  [[nodiscard]] std::vector<Object> All() const;

 private:
  void Run(const std::stop_token& stop);
  void Relist(const std::stop_token& stop);
  void Handle(WatchEvent event, Json object);
  void Trim(Json& object) const;
  void Report(const ObjectKey& key, const Object& before, const Object& after) const;

  Client& client_;
  const Options options_;
  std::string version_;  // Where to watch from; empty when a list is due.
  std::atomic<bool> synced_ = false;
  mutable std::mutex mutex_;
  std::map<ObjectKey, Object> objects_;  // Only the cache's thread writes, under `mutex_`.
  std::jthread thread_;                  // Last, so that it ends before the rest is destroyed.
};

}  // namespace vastcdc::kube

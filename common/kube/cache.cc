#include "common/kube/cache.h"

#include <nlohmann/json.hpp>

#include "common/base/backoff.h"
#include "common/base/log.h"
#include "common/kube/causes.h"

namespace vastcdc::kube {
namespace {

// A watch that lasted this long was sound, however it ended.
constexpr Duration kSoundWatch = 30s;

}  // namespace

Cache::Cache(Client& client, Options options)
    : client_(client),
      options_(std::move(options)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Cache::Object Cache::Find(const ObjectKey& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = objects_.find(key);
  return found == objects_.end() ? nullptr : found->second;
}

std::vector<Cache::Object> Cache::All() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Object> all;
  all.reserve(objects_.size());
  for (const auto& [key, object] : objects_) all.push_back(object);
  return all;
}

void Cache::Run(const std::stop_token& stop) {
  Backoff backoff(250ms, 10s);
  const WatchHandler handler = std::bind_front(&Cache::Handle, this);
  while (true) {
    const Instant started = Now();
    try {
      if (version_.empty()) Relist(stop);
      client_.Watch(options_.kind, options_.scope, version_, handler, stop);
    } catch (const Error& error) {
      if (stop.stop_requested()) return;
      // Only a lost connection is sure to be repaired by watching again from the same place.
      if (error.cause() != kApiUnreachable) version_.clear();
      log::Write(error.cause() == kVersionExpired ? log::Level::kDebug : log::Level::kWarn,
                 fmt::format("Cannot follow {}. {}", options_.kind.plural, error.what()));
    }
    if (Now() - started >= kSoundWatch) backoff.Reset();
    if (!SleepFor(backoff.Next(), stop)) return;
  }
}

void Cache::Relist(const std::stop_token& stop) {
  Listing listing = client_.List(options_.kind, options_.scope, {stop, 60s},
                                 [this](Json& object) { Trim(object); });
  std::map<ObjectKey, Object> other;
  for (Json& item : listing.items) {
    ObjectKey key = KeyOf(item);
    other[std::move(key)] = std::make_shared<const Json>(std::move(item));
  }
  {
    const std::scoped_lock lock(mutex_);
    objects_.swap(other);
  }
  version_ = listing.version;
  synced_ = true;
  for (const auto& [key, before] : other) {
    if (!objects_.contains(key)) Report(key, before, nullptr);
  }
  for (const auto& [key, after] : objects_) Report(key, other[key], after);
}

void Cache::Handle(WatchEvent event, Json object) {
  version_ = VersionOf(object);
  if (event == WatchEvent::kBookmark) return;
  const ObjectKey key = KeyOf(object);
  const Object before = Find(key);
  Object after;
  if (event == WatchEvent::kPut) {
    Trim(object);
    after = std::make_shared<const Json>(std::move(object));
  }
  {
    const std::scoped_lock lock(mutex_);
    if (after) {
      objects_[key] = after;
    } else {
      objects_.erase(key);
    }
  }
  Report(key, before, after);
}

void Cache::Trim(Json& object) const {
  if (Json& metadata = object["metadata"]; metadata.is_object()) metadata.erase("managedFields");
  if (options_.trim) options_.trim(object);
}

void Cache::Report(const ObjectKey& key, const Object& before, const Object& after) const {
  const bool same = before && after ? *before == *after : before == after;
  if (!same && options_.on_change) options_.on_change(key, before, after);
}

}  // namespace vastcdc::kube

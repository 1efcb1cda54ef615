#include "worker/source/postgres/key_memory.h"

namespace vastcdc::postgres {

TableKeys KeyMemory::Update(const Checkpoint& stored, const TableKeys& today, Lsn read_by) {
  const std::scoped_lock lock(mutex_);
  keys_ = stored.keys;
  if (successor_ && stored.progress && stored.progress->position >= successor_->from) {
    keys_ = std::move(successor_->keys);
    successor_.reset();
  }
  // These two add the new tables only.
  keys_.insert(today.begin(), today.end());
  if (successor_) successor_->keys.insert(today.begin(), today.end());
  if (!successor_ && keys_ != today) successor_ = {read_by, today};
  return keys_;
}

std::optional<std::vector<std::string>> KeyMemory::Find(db::Oid table) const {
  const std::scoped_lock lock(mutex_);
  const auto found = keys_.find(table);
  if (found == keys_.end()) return std::nullopt;
  return found->second;
}

}  // namespace vastcdc::postgres

#include "worker/source/postgres/schema/key_memory.h"

#include <utility>

namespace vastcdc::postgres {

template <typename Facts>
const Facts& KeyMemory::Remembered<Facts>::Update(const Facts& stored,
                                                  const std::optional<Progress>& progress,
                                                  const Facts& today, Lsn read_by) {
  facts = stored;
  if (successor && progress && progress->position >= successor_from) {
    facts = *std::exchange(successor, std::nullopt);
  }
  // These two add the new ones only.
  facts.insert(today.begin(), today.end());
  if (successor) successor->insert(today.begin(), today.end());
  if (!successor && facts != today) {
    successor = today;
    successor_from = read_by;
  }
  return facts;
}

TableKeys KeyMemory::Update(const Checkpoint& stored, const TableKeys& today, Lsn read_by) {
  const std::scoped_lock lock(mutex_);
  return keys_.Update(stored.keys, stored.progress, today, read_by);
}

UserTypes KeyMemory::UpdateTypes(const UserTypes& stored, const std::optional<Progress>& progress,
                                 const UserTypes& today, Lsn read_by) {
  const std::scoped_lock lock(mutex_);
  return types_.Update(stored, progress, today, read_by);
}

std::optional<std::vector<std::string>> KeyMemory::Find(db::Oid table) const {
  const std::scoped_lock lock(mutex_);
  const auto found = keys_.facts.find(table);
  if (found == keys_.facts.end()) return std::nullopt;
  return found->second;
}

std::vector<UserType> KeyMemory::FindType(db::Oid type) const {
  const std::scoped_lock lock(mutex_);
  std::vector<UserType> versions;
  if (types_.facts.contains(type)) versions.push_back(types_.facts.at(type));
  if (types_.successor && types_.successor->contains(type)) {
    versions.push_back(types_.successor->at(type));
  }
  return versions;
}

}  // namespace vastcdc::postgres

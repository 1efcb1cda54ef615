#include "worker/source/postgres/decoding/table_versions.h"

namespace vastcdc::postgres {
namespace {

bool MeansTheSame(TableVersion one, const TableVersion& other) {
  one.attached_by = other.attached_by;
  return one == other;
}

}  // namespace

TableVersions::TableVersions(std::vector<TableVersion> entries) : entries_(std::move(entries)) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    by_name_.emplace(entries_[i].name, i);
    (entries_[i].root ? partitions_ : by_id_).emplace(entries_[i].own_id(), i);
  }
}

TableVersions TableVersions::Next(std::vector<TableVersion> today, Lsn read_by,
                                  std::optional<Lsn> delivered) const {
  // A position past the end of the log is from before the source went back in time.
  const auto is_over = [&](Lsn lsn) { return !delivered || lsn <= *delivered || lsn > read_by; };
  std::map<std::pair<TableId, TableId>, Lsn> known_since;
  for (const TableVersion& entry : entries_) {
    if (!entry.until) known_since.emplace(std::pair(entry.id, entry.own_id()), entry.since);
  }
  std::map<TableName, const TableVersion*> current;
  for (TableVersion& table : today) {
    const auto known = known_since.find({table.id, table.own_id()});
    if (known != known_since.end()) table.since = known->second;
    if (known == known_since.end() && !table.root) table.since = read_by;
    if (is_over(table.since)) table.since = Lsn();
    current[table.name] = &table;
  }

  std::vector<TableVersion> entries;
  for (TableVersion entry : entries_) {
    if (is_over(entry.since)) entry.since = Lsn();
    if (current.contains(entry.name) && MeansTheSame(entry, *current.at(entry.name))) continue;
    entry.until = entry.until.value_or(read_by);
    if (!is_over(*entry.until)) entries.push_back(std::move(entry));
  }
  entries.insert(entries.end(), today.begin(), today.end());
  return TableVersions(std::move(entries));
}

template <typename Key>
const TableVersion* TableVersions::Oldest(const std::multimap<Key, std::size_t>& index,
                                          const Key& key, Lsn lsn) const {
  for (auto [at, end] = index.equal_range(key); at != end; ++at) {
    const TableVersion& entry = entries_[at->second];
    if (!entry.until || lsn < *entry.until) return &entry;
  }
  return nullptr;
}

const TableVersion* TableVersions::Find(const TableName& name, Lsn lsn) const {
  return Oldest(by_name_, name, lsn);
}

const TableVersion* TableVersions::Find(TableId id, Lsn lsn) const {
  return Oldest(by_id_, id, lsn);
}

bool TableVersions::WasPartition(TableId id, Lsn lsn) const {
  const TableVersion* entry = Oldest(partitions_, id, lsn);
  return entry != nullptr && lsn >= entry->since;
}

std::set<TableId> MembersOf(const std::vector<TableVersion>& versions) {
  std::set<TableId> ids;
  for (const TableVersion& entry : versions) {
    if (!entry.until) ids.insert(entry.id);
  }
  return ids;
}

}  // namespace vastcdc::postgres

#include "worker/source/postgres/decoding/roster.h"

namespace vastcdc::postgres {
namespace {

bool MeansTheSame(NamedTable one, const NamedTable& other) {
  one.trace = other.trace;
  return one == other;
}

std::size_t StoredBytes(std::vector<NamedTable> entries) {
  return WriteCheckpoint({.roster = std::move(entries)}).size();
}

}  // namespace

Roster::Roster(std::vector<NamedTable> entries) : entries_(std::move(entries)) {
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    by_name_.emplace(entries_[i].name, i);
    (entries_[i].root ? partitions_ : by_id_).emplace(entries_[i].own_id(), i);
  }
}

Roster Roster::Next(std::vector<NamedTable> today, Lsn read_by,
                    std::optional<Lsn> delivered) const {
  // A position past the end of the log is from before the source went back in time.
  const auto is_over = [&](Lsn lsn) { return !delivered || lsn <= *delivered || lsn > read_by; };
  std::map<std::pair<TableId, TableId>, Lsn> known_since;
  for (const NamedTable& entry : entries_) {
    if (!entry.until) known_since.emplace(std::pair(entry.id, entry.own_id()), entry.since);
  }
  std::map<TableName, const NamedTable*> current;
  for (NamedTable& table : today) {
    const auto known = known_since.find({table.id, table.own_id()});
    if (known != known_since.end()) table.since = known->second;
    if (known == known_since.end() && !table.root) table.since = read_by;
    if (is_over(table.since)) table.since = Lsn();
    current[table.name] = &table;
  }

  std::vector<NamedTable> entries;
  for (NamedTable entry : entries_) {
    if (is_over(entry.since)) entry.since = Lsn();
    if (current.contains(entry.name) && MeansTheSame(entry, *current.at(entry.name))) continue;
    entry.until = entry.until.value_or(read_by);
    if (!is_over(*entry.until)) entries.push_back(std::move(entry));
  }
  entries.insert(entries.end(), today.begin(), today.end());
  return Roster(std::move(entries));
}

template <typename Key>
const NamedTable* Roster::Oldest(const std::multimap<Key, std::size_t>& index, const Key& key,
                                 Lsn lsn) const {
  for (auto [at, end] = index.equal_range(key); at != end; ++at) {
    const NamedTable& entry = entries_[at->second];
    if (!entry.until || lsn < *entry.until) return &entry;
  }
  return nullptr;
}

const NamedTable* Roster::Find(const TableName& name, Lsn lsn) const {
  return Oldest(by_name_, name, lsn);
}

const NamedTable* Roster::Find(TableId id, Lsn lsn) const { return Oldest(by_id_, id, lsn); }

bool Roster::WasPartition(TableId id, Lsn lsn) const {
  const NamedTable* entry = Oldest(partitions_, id, lsn);
  return entry != nullptr && lsn >= entry->since;
}

std::set<TableId> Roster::members() const {
  std::set<TableId> ids;
  for (const NamedTable& entry : entries_) {
    if (!entry.until) ids.insert(entry.id);
  }
  return ids;
}

bool ShrinkRoster(std::vector<NamedTable>& entries, std::size_t budget) {
  std::size_t bytes = StoredBytes(entries);
  std::multimap<std::size_t, NamedTable*, std::greater<>> widest_first;
  for (NamedTable& entry : entries) widest_first.emplace(entry.modifiers.size(), &entry);
  for (const auto& [width, entry] : widest_first) {
    if (bytes <= budget || width == 0) break;
    const std::size_t with_them = StoredBytes({*entry});
    entry->modifiers.clear();
    bytes -= with_them - StoredBytes({*entry});
  }
  return bytes <= budget;
}

}  // namespace vastcdc::postgres

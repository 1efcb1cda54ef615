#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "common/state/checkpoint.h"

namespace vastcdc::postgres {

// The tables that are captured, in the place of a publication, and what their names stood for while
// changes from that time can still arrive. Immutable.
class Roster {
 public:
  Roster() = default;
  explicit Roster(std::vector<NamedTable> entries);

  // `today` was read before the log reached `read_by`. No change up to `delivered` will come again;
  // without it there is no stream yet, and tables are captured from the slot's start. A new
  // partition keeps the `since` that it is given.
  [[nodiscard]] Roster Next(std::vector<NamedTable> today, Lsn read_by,
                            std::optional<Lsn> delivered) const;

  // What was known of a name, or of a captured table, when the log was at `lsn`. Null if nothing.
  [[nodiscard]] const NamedTable* Find(const TableName& name, Lsn lsn) const;
  [[nodiscard]] const NamedTable* Find(TableId id, Lsn lsn) const;
  // Whether the table was surely a partition of one that is captured.
  [[nodiscard]] bool WasPartition(TableId id, Lsn lsn) const;
  // Those that are captured today.
  [[nodiscard]] std::set<TableId> members() const;
  [[nodiscard]] const std::vector<NamedTable>& entries() const { return entries_; }

 private:
  template <typename Key>
  const NamedTable* Oldest(const std::multimap<Key, std::size_t>& index, const Key& key,
                           Lsn lsn) const;

  std::vector<NamedTable> entries_;
  std::multimap<TableName, std::size_t> by_name_;
  std::multimap<TableId, std::size_t> by_id_;  // Without partitions.
  std::multimap<TableId, std::size_t> partitions_;
};

// Forgets modifiers, which no value depends on, until a checkpoint would need at most `budget`
// bytes for the entries. False if that is not enough.
[[nodiscard]] bool ShrinkRoster(std::vector<NamedTable>& entries, std::size_t budget);

// Hands the latest roster from the thread that looks at the catalog to the one that decodes.
class SharedRoster {
 public:
  [[nodiscard]] std::shared_ptr<const Roster> Get() const {
    const std::scoped_lock lock(mutex_);
    return roster_;
  }
  void Set(Roster roster) {
    const std::scoped_lock lock(mutex_);
    roster_ = std::make_shared<const Roster>(std::move(roster));
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Roster> roster_ = std::make_shared<const Roster>();
};

}  // namespace vastcdc::postgres

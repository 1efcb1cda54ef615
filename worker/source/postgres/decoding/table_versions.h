#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/base/latest.h"
#include "common/base/postgres/lsn.h"
#include "common/state/tracked_tables.h"

namespace vastcdc::postgres {

struct TypeModifier {
  std::uint32_t type = 0;
  std::int32_t modifier = -1;

  friend bool operator==(const TypeModifier&, const TypeModifier&) = default;
};

// What a table's name stood for during a stretch of the log. Some plugins send only the name.
struct TableVersion {
  TableName name;
  TableId id = 0;                 // Of the table that is captured, so for a partition of its root.
  std::optional<TableName> root;  // Of a partition.
  std::map<std::string, TypeModifier> modifiers;  // By column, of those that have one.
  Lsn since;  // Earlier changes are not captured, or may be from before a partition was attached.
  std::optional<Lsn> until;       // By here, some of the above had been seen to change.
  TableId partition = 0;          // A partition's own id.
  std::uint32_t attached_by = 0;  // The transaction that made a partition of an older table.

  [[nodiscard]] TableId own_id() const { return root ? partition : id; }
  friend bool operator==(const TableVersion&, const TableVersion&) = default;
};

// The tables that are captured, in the place of a publication, and what their names stood for while
// changes from that time can still arrive. Immutable.
class TableVersions {
 public:
  TableVersions() = default;
  explicit TableVersions(std::vector<TableVersion> entries);

  // `today` was read before the log reached `read_by`. No change up to `delivered` will come again;
  // without it there is no stream yet, and tables are captured from the slot's start. A new
  // partition keeps the `since` that it is given.
  [[nodiscard]] TableVersions Next(std::vector<TableVersion> today, Lsn read_by,
                                   std::optional<Lsn> delivered) const;

  // What was known of a name, or of a captured table, when the log was at `lsn`. Null if nothing.
  [[nodiscard]] const TableVersion* Find(const TableName& name, Lsn lsn) const;
  [[nodiscard]] const TableVersion* Find(TableId id, Lsn lsn) const;
  // Whether the table was surely a partition of one that is captured.
  [[nodiscard]] bool WasPartition(TableId id, Lsn lsn) const;
  [[nodiscard]] const std::vector<TableVersion>& entries() const { return entries_; }

 private:
  template <typename Key>
  const TableVersion* Oldest(const std::multimap<Key, std::size_t>& index, const Key& key,
                             Lsn lsn) const;

  std::vector<TableVersion> entries_;
  std::multimap<TableName, std::size_t> by_name_;
  std::multimap<TableId, std::size_t> by_id_;  // Without partitions.
  std::multimap<TableId, std::size_t> partitions_;
};

// The tables that are captured today.
[[nodiscard]] std::set<TableId> MembersOf(const std::vector<TableVersion>& versions);

using SharedTableVersions = Latest<TableVersions>;

}  // namespace vastcdc::postgres

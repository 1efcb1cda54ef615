#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "worker/source/postgres/decoding/pgoutput.h"

namespace vastcdc::postgres {

// The catalog notes which transaction last changed each of its rows. Of the changes of earlier
// transactions, such a row may not be true.
struct NameToday {
  db::Oid oid = 0;
  TableName name;
  std::uint32_t changed_by = 0;
  std::uint32_t schema_changed_by = 0;
  std::uint32_t attached_by = 0;  // Zero unless it had a life of its own before it was a partition.
};

struct ColumnToday {
  RelationColumn column;  // It is `in_identity` if it is in the primary key or identity index.
  std::string type_name;  // As in Field.
  bool generated = false;
  bool can_be_large = false;
  std::uint32_t changed_by = 0;
};

struct TableToday {
  char identity = 'f';
  std::vector<ColumnToday> columns;  // None if it has been dropped.
};

// What rows that come by name leave out.
class NameCatalog {
 public:
  virtual ~NameCatalog() = default;

  // Waits until the transaction shows in the catalog, and returns the end of the log. So does each
  // that had written before there, unless it WasOpen.
  virtual Lsn Await(std::uint64_t xid) = 0;
  [[nodiscard]] virtual bool WasOpen(std::uint64_t /*xid*/) const { return false; }
  // The tables for which an answer of PartitionAncestors or Describe no longer holds. Each is named
  // once.
  [[nodiscard]] virtual std::set<db::Oid> TakeAltered() { return {}; }
  // The table of that name, if any, and then the tables that it is a partition of.
  [[nodiscard]] virtual std::vector<NameToday> PartitionAncestors(const TableName& name) = 0;
  [[nodiscard]] virtual TableToday Describe(db::Oid table) = 0;
  // Zero if there is no such type any more.
  [[nodiscard]] virtual db::Oid TypeNamed(const std::string& name) = 0;
};

}  // namespace vastcdc::postgres

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/postgres/lsn.h"
#include "common/db/postgres/names.h"
#include "common/state/schema.h"

namespace vastcdc::postgres {

struct ColumnRules {
  bool not_null = false;
  std::string default_sql;
  bool in_deferrable_key = false;
  db::Oid type = 0;
  // Among the table's columns, if it has always been there: no column before it has been dropped.
  std::optional<std::size_t> place;
};

struct KeyChange {
  std::vector<std::string> former;  // Empty if the table had no key.
  std::uint32_t xid = 0;            // Of the transaction that made today's.
};

// What a relation message leaves out. The catalog describes today, and the message its own time.
class TableCatalog {
 public:
  virtual ~TableCatalog() = default;

  // The stream has passed `lsn`.
  virtual void MoveTo(Lsn /*lsn*/) {}

  // kText for a type that has since been dropped and is not remembered.
  [[nodiscard]] virtual ColumnType TypeOf(db::Oid type, std::int32_t modifier) = 0;
  // The primary keys that the table may have had, the likeliest first. An empty one means none.
  [[nodiscard]] virtual std::vector<std::vector<std::string>> KeysOf(db::Oid table) = 0;
  // If today's key, as KeysOf last gave it, replaces one whose changes may still arrive.
  [[nodiscard]] virtual std::optional<KeyChange> KeyChangeOf(db::Oid /*table*/) { return {}; }
  // Whether KeysOf last found no key today, and changes made under the former may still arrive.
  [[nodiscard]] virtual bool RemembersDroppedKey(db::Oid /*table*/) { return false; }
  // The lists that an enum or a set, or a domain over one, is known to have had.
  [[nodiscard]] virtual std::vector<std::vector<std::string>> FormerLabelsOf(db::Oid /*type*/) {
    return {};
  }
  // By the column's name.
  [[nodiscard]] virtual std::map<std::string, ColumnRules> RulesOf(db::Oid /*table*/) { return {}; }
};

}  // namespace vastcdc::postgres

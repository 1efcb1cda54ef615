#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/base/table_name.h"
#include "common/db/postgres/client/database.h"

// What the catalog says today of tables.
namespace vastcdc::db {

// The columns of each primary key.
using TableKeys = std::map<Oid, std::vector<std::string>>;

struct ColumnFacts {
  enum class Kind { kOrdinary, kStored, kVirtual };  // The last two are generated.

  std::string name;
  Kind kind = Kind::kOrdinary;
  bool in_primary_key = false;
  bool in_identity_index = false;
};

struct TableFacts {
  Oid oid = 0;
  TableName name;
  Oid schema = 0;
  Oid parent = 0;            // Of a PostgreSQL partition. openGauss's partitions are not tables.
  bool partitioned = false;  // Likewise: its rows are in other tables.
  bool full_identity = false;
  bool key_identity = false;     // Its replica identity is an index that exists.
  bool has_primary_key = false;  // One that can be a replica identity, so not a deferrable one.
  bool temporary = false;        // openGauss's global kind: each session has its own rows.
  std::string obstacle;          // What keeps it out of every publication, such as "is unlogged".
  std::vector<Oid> inherits;     // By INHERITS, which makes no partition.
  std::vector<ColumnFacts> columns;  // Empty unless ReadColumns has had a reason to fill it.

  // If not, publishing it makes the application's UPDATE and DELETE fail.
  [[nodiscard]] bool has_identity() const { return full_identity || key_identity; }
};

// A table, followed by all its partitions.
using PartitionTree = std::vector<const TableFacts*>;

// Finds tables by id and by parent. They must outlive it.
class TableTree {
 public:
  explicit TableTree(const std::vector<TableFacts>& tables);

  [[nodiscard]] const std::vector<TableFacts>& tables() const { return tables_; }
  // Null if there is none.
  [[nodiscard]] const TableFacts* Find(Oid oid) const;
  [[nodiscard]] PartitionTree WithPartitions(const TableFacts& table) const;

 private:
  const std::vector<TableFacts>& tables_;
  std::map<Oid, const TableFacts*> by_oid_;
  std::multimap<Oid, const TableFacts*> partitions_;
};

// The users' tables, in order of name.
[[nodiscard]] std::vector<TableFacts> ReadTables(Database& database);
// Fills in the columns of the `wanted` tables, and of all that have a generated column.
void ReadColumns(Database& database, std::vector<TableFacts>& tables, std::set<Oid> wanted);
// A text that changes with any DDL that concerns tables, types or publications, and with any
// change to the further `catalogs`.
[[nodiscard]] std::string ReadCatalogStamp(Database& database,
                                           std::vector<std::string> catalogs = {});
// A table without a primary key has no columns; one that does not exist is left out.
[[nodiscard]] TableKeys ReadPrimaryKeys(Database& database, const std::set<Oid>& tables);
// Each of the tables that is open for writing, itself or in a partition, with the transaction's id.
using Writers = std::set<std::pair<Oid, std::string>>;
[[nodiscard]] Writers ReadWriters(Database& database, const std::set<Oid>& tables);
// Takes from `writers` those that have ended.
void ForgetEnded(Database& database, Writers& writers);

// SQL for the table that the row `c` of pg_class is a partition of, or else NULL or zero.
[[nodiscard]] const char* ParentExpression(const Server& server);
// SQL for how the row `a` of pg_attribute is generated: 's' if stored, 'v' if virtual, else 'n'.
[[nodiscard]] const char* GeneratedExpression(const Server& server);
// A condition on a row `a` of pg_attribute. `index_test` picks a row `i` of pg_index.
[[nodiscard]] std::string KeyColumnTest(const Server& server, std::string_view index_test);
// For a parameter of type oid[].
[[nodiscard]] std::string OidArray(const std::set<Oid>& oids);
[[nodiscard]] Oid ParseOid(const std::string& text);

}  // namespace vastcdc::db

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/base/checklist.h"
#include "common/db/postgres/client/database.h"
#include "worker/source/postgres/decoding/pgoutput.h"

// What the catalog says of a table that is to be read.
namespace vastcdc::postgres {

struct TableAccess {
  TableName name;
  std::string target;    // For FROM and LOCK, without the tables that merely inherit from it.
  std::string file;      // Changes when the table is rewritten, or its key collated anew.
  bool has_xmin = true;  // openGauss's Ustore has none.
  std::optional<Problem> refusal;  // Why a scan would fail or leave out rows.
};

// Tables that do not exist are left out.
[[nodiscard]] std::map<db::Oid, TableAccess> ReadAccess(db::Database& database,
                                                        const std::set<db::Oid>& tables);

struct RelationToday {
  RelationMessage message;            // As the stream would describe the table.
  std::vector<std::int32_t> numbers;  // Of its columns.
};

// It waits for no lock. Tables that do not exist or have no column are left out.
[[nodiscard]] std::map<db::Oid, RelationToday> ReadRelations(db::Database& database,
                                                             const std::set<db::Oid>& tables,
                                                             const SourceSpec& source);

struct TableLayout {
  RelationMessage relation;  // As the stream would describe the table.
  std::string row_filter;    // The publication's, if any.
  // Where the operators are that order the key's types, such as citext, if not in pg_catalog.
  std::vector<std::string> operator_schemas;
};

[[nodiscard]] TableLayout ReadLayout(db::Database& database, db::Oid table,
                                     const TableAccess& access, const SourceSpec& source);

// A condition on a row `a` of pg_attribute: that pgoutput could send the column on this server.
[[nodiscard]] std::string PublishedColumnTest(const db::Server& server);

// For a partitioned table, the sum over its partitions.
[[nodiscard]] std::map<db::Oid, std::uint64_t> EstimateRows(db::Database& database,
                                                            const std::set<db::Oid>& tables);

// SQL for the transaction that attached the row `c` of pg_class to its parent, if an earlier one
// had made it, or else zero.
[[nodiscard]] const char* AttachedByExpression(const db::Server& server);

}  // namespace vastcdc::postgres

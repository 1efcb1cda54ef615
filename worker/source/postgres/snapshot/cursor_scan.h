#pragma once

#include <memory>
#include <string>

#include "common/db/postgres/client/database.h"
#include "worker/source/postgres/schema/table_layout.h"
#include "worker/source/snapshot_reader.h"

namespace vastcdc::postgres {

struct ScanTarget {
  TableAccess access;
  TableLayout layout;
  std::shared_ptr<const TableSchema> schema;
};

// Reads through a cursor of the database's open transaction, named after the table. Values come
// from the output functions that the stream uses. Only the server compares keys.
[[nodiscard]] std::unique_ptr<TableScan> StartCursorScan(db::Database& database,
                                                         const ScanTarget& target,
                                                         const std::string& bookmark);

}  // namespace vastcdc::postgres

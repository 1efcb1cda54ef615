#pragma once

#include <map>
#include <memory>

#include "common/db/postgres/admin/catalog.h"
#include "worker/source/source.h"

namespace vastcdc::postgres {

// Reads today's names of tables and columns, but not again while a table's digest stays the same.
class NameWatch {
 public:
  // Sets the names of `captured`, which must have its column digests.
  void Poll(db::Database& database, const Checkpoint& stored, CapturedTables& captured);

 private:
  std::map<TableId, std::shared_ptr<const TableNames>> names_;
  ColumnDigests digests_;
};

}  // namespace vastcdc::postgres

#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/db/postgres/admin/catalog.h"
#include "worker/source/source.h"

namespace vastcdc::postgres {

// Notices changes to tables' columns in the catalog, so also those that no row has followed yet.
class ColumnWatch {
 public:
  // Sets the digests and the changes of `captured`. `stored` are the digests of an earlier worker.
  void Look(db::Database& database, const ColumnDigests& stored, CapturedTables& captured);

 private:
  struct Seen {
    std::int32_t digest = 0;
    std::vector<std::string> columns;  // Each as its name and type.
  };

  std::map<db::Oid, Seen> seen_;
};

}  // namespace vastcdc::postgres

#pragma once

#include <map>
#include <set>
#include <string>

#include "common/db/postgres/client/database.h"
#include "common/state/definitions.h"

// What the catalog says today of the traces that DDL leaves. It waits for no lock.
namespace vastcdc::postgres {

struct TableTraces {
  TableStorage storage;
  std::uint32_t version = 0;  // It changes with any DDL on the table, its indexes or its types.
  std::set<std::string> filled_columns;  // As in CapturedTable.
  // It has the columns of a partitioned table of openGauss's, whose rows it can be given.
  bool exchangeable = false;
};

struct CatalogTraces {
  std::map<TableId, TableTraces> tables;   // Without those that do not exist.
  std::map<db::Oid, std::uint32_t> types;  // Digests of the users' types that the tables have.
};

// Bounds can give values away, so they are only kept on request.
[[nodiscard]] CatalogTraces ReadTraces(db::Database& database, const std::set<TableId>& tables,
                                       bool with_bounds);

}  // namespace vastcdc::postgres

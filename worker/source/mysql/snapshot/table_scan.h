#pragma once

#include <memory>

#include "common/db/mysql/client/connection.h"
#include "worker/source/mysql/schema/catalog.h"
#include "worker/source/snapshot_reader.h"

// Queries of one table's rows. The session and the table, which must be known, outlive a scan.
namespace vastcdc::mysql {

// Of all rows, with no order.
[[nodiscard]] std::string SelectAll(const CatalogTable& table);

// Null if the range is of another key than the table has now.
[[nodiscard]] std::unique_ptr<TableScan> StartScan(Connection& session, const CatalogTable& table,
                                                   const KeyRange& range);

// By the values of the key's first column, if that is an integer. Otherwise it is one range.
[[nodiscard]] std::vector<KeyRange> SplitTable(Connection& session, const CatalogTable& table,
                                               std::size_t count);

}  // namespace vastcdc::mysql

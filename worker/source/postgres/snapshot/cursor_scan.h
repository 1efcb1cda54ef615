#pragma once

#include <memory>

#include "worker/source/postgres/snapshot/key_ranges.h"
#include "worker/source/snapshot_reader.h"

namespace vastcdc::postgres {

// Reads through a cursor of the database's open transaction, named after the table. Values come
// from the output functions that the stream uses. The target must outlive the scan, which is null
// if the range has lost its meaning.
[[nodiscard]] std::unique_ptr<TableScan> StartCursorScan(db::Database& database,
                                                         const ScanTarget& target,
                                                         const KeyRange& range);

// The same for the whole table. It knows the origins of the rows.
[[nodiscard]] std::unique_ptr<TableScan> StartScanWithOrigins(db::Database& database,
                                                              const ScanTarget& target);

}  // namespace vastcdc::postgres

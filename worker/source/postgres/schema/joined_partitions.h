#pragma once

#include <vector>

#include "worker/source/postgres/decoding/table_versions.h"

namespace vastcdc::postgres {

// A captured table or a partition of one, as it is today.
struct CatalogRow {
  TableVersion table;
  TableId parent = 0;
};

// The entries for TableVersions::Next. A partition that has been attached since `before` counts
// from `read_by` on, since its earlier changes may be no table's, or another's. Each partition must
// come after its parent. No I/O.
[[nodiscard]] std::vector<TableVersion> MarkJoinedPartitions(const TableVersions& before,
                                                             std::vector<CatalogRow> today,
                                                             Lsn read_by);

}  // namespace vastcdc::postgres

#pragma once

#include <memory>

#include "common/db/postgres/client/database.h"
#include "worker/source/snapshot_reader.h"

namespace vastcdc::postgres {

// It opens another session like `origin`, which must outlive it, as must `source`.
[[nodiscard]] std::unique_ptr<SnapshotReader> MakeSnapshotReader(const db::Database& origin,
                                                                 const SourceSpec& source,
                                                                 const WaitContext& wait);

}  // namespace vastcdc::postgres

#pragma once

#include "common/state/worker_report.h"
#include "worker/model/captured_tables.h"
#include "worker/snapshot/snapshotter.h"

namespace vastcdc {

// The tables whose topics are known to differ from them.
[[nodiscard]] DivergenceReport FindDivergence(const TrackedTables& tracked,
                                              const CapturedTables& captured,
                                              const snapshot::Snapshotter& snapshotter);

}  // namespace vastcdc

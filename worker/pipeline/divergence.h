#pragma once

#include <functional>

#include "common/state/worker_report.h"
#include "worker/model/captured_tables.h"

namespace vastcdc {

// One subscription's tables whose topics are known to differ from them. `obstacle_of` is as in
// Snapshotter.
[[nodiscard]] DivergenceReport FindDivergence(
    const TrackedTables& tracked, const CapturedTables& captured,
    const std::function<const std::string*(TableId)>& obstacle_of);

// `subscription` is as in DivergedTable.
void MergeDivergence(DivergenceReport& total, const DivergenceReport& more,
                     const std::string& subscription);

}  // namespace vastcdc

#pragma once

#include "common/spec/pipeline.h"
#include "common/state/tracked_tables.h"
#include "worker/model/captured_tables.h"

namespace vastcdc {

// A poll as a listed subscription sees it: as if the source captured only its tables. `top` has the
// top level's tables and `own` the subscription's. Either may be null.
[[nodiscard]] CapturedTables NarrowTables(const CapturedTables& poll, const Pipeline& subscription,
                                          const SharedTables& top, const SharedTables& own);

}  // namespace vastcdc

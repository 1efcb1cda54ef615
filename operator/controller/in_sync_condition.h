#pragma once

#include "operator/controller/condition.h"
#include "operator/controller/observed_state.h"

namespace vastcdc::op {

// Whether the topics are known to differ from the tables, apart from lag. Once False, it stays so
// until a report or a verify shows the repair. `verify` is the new status.verify.
[[nodiscard]] Condition InSyncCondition(const ObservedState& observed, const ReconcileState& state,
                                        const Json& verify);

}  // namespace vastcdc::op

#pragma once

#include "operator/controller/ready_condition.h"

// The operator's fields of a pipeline's status. Nothing here does I/O.
namespace vastcdc::op {

// What the resource has now of observedGeneration, conditions, source and verify.
[[nodiscard]] Json OwnStatus(const Json& resource);
// What it should have. While nothing happens, that equals OwnStatus.
[[nodiscard]] Json BuildStatus(const ObservedState& observed, const ReconcileState& state,
                               const ReadyCondition& ready);

}  // namespace vastcdc::op

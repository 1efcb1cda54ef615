#pragma once

#include <cstdint>

#include "operator/controller/plan.h"
#include "operator/controller/reconcile_state.h"
#include "operator/resources/builders.h"
#include "operator/resources/observed.h"

namespace vastcdc::op {

// A worker that has not reported for this long is no longer believed.
inline constexpr Duration kReportTimeout = 35s;

// All that is known of one pipeline, which exists, at one moment. Nothing here does I/O.
struct ObservedState {
  ObservedObjects objects;
  DesiredState desired;
  bool namespace_ending = false;  // The pipeline counts as deleted, ahead of its turn.
  Instant now;
  WallTime wall;

  [[nodiscard]] const Json& resource() const { return *objects.pipeline; }
  [[nodiscard]] std::int64_t generation() const;
};

// Notes a new report from the worker, and brings a measurement forward when its pods or its slot
// change.
void TrackWorker(const ObservedState& observed, ReconcileState& state);

[[nodiscard]] PlanInput PlanInputOf(const ObservedState& observed, const ReconcileState& state);
[[nodiscard]] bool IsCurrent(OwnedResource owned, const ObservedState& observed,
                             const ReconcileState& state);

// When to reconcile again if no object changes before then.
[[nodiscard]] Instant NextReconcile(const ObservedState& observed, const ReconcileState& state);

}  // namespace vastcdc::op

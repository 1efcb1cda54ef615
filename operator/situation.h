#pragma once

#include <cstdint>

#include "operator/builders.h"
#include "operator/memory.h"
#include "operator/plan.h"
#include "operator/snapshot.h"

namespace vastcdc::op {

// A worker that has not reported for this long is no longer believed.
inline constexpr Duration kSilenceLimit = 35s;

// All that is known of one pipeline, which exists, at one moment. Nothing here does I/O.
struct Situation {
  Snapshot snapshot;
  Desired desired;
  bool namespace_ending = false;  // The pipeline counts as deleted, ahead of its turn.
  Instant now;
  WallTime wall;

  [[nodiscard]] const Json& resource() const { return *snapshot.pipeline; }
  [[nodiscard]] std::int64_t generation() const;
};

// Notes a new report from the worker, and brings a measurement forward when its pods change.
void Remember(const Situation& situation, Memory& memory);

[[nodiscard]] Observed Observe(const Situation& situation, const Memory& memory);
[[nodiscard]] bool IsCurrent(Part part, const Situation& situation, const Memory& memory);

// When to look again if no object changes before then.
[[nodiscard]] Instant NextLook(const Situation& situation, const Memory& memory);

}  // namespace vastcdc::op

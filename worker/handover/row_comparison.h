#pragma once

#include "worker/handover/side.h"
#include "worker/verify/verify.h"

namespace vastcdc::handover {

// Compares the rows of the two sources as each subscription's messages would show them, and changes
// nothing.
[[nodiscard]] Verdict CompareSources(const Sides& sides, const Checkpoint& stored);

}  // namespace vastcdc::handover

#pragma once

#include "worker/handover/side.h"

namespace vastcdc::cli {

// Finds the types that a subscription's messages give a table's columns. They are asked of the
// format, or read from one of its messages.
[[nodiscard]] handover::TypeFinder MessageTypesFor(const Pipeline& subscription);

}  // namespace vastcdc::cli

#pragma once

#include <vector>

#include "worker/handover/side.h"

namespace vastcdc::cli {

// The types that the pipeline's messages give a table's columns. They are read from a message, so
// that only the format decides them.
[[nodiscard]] std::vector<handover::ShownType> MessageTypesOf(const Pipeline& pipeline,
                                                              const TablePlan& plan);

}  // namespace vastcdc::cli

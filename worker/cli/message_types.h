#pragma once

#include <vector>

#include "worker/handover/side.h"

namespace vastcdc::cli {

// The types that the pipeline's messages give a table's columns. They are asked of the format, or
// read from one of its messages.
[[nodiscard]] std::vector<handover::ShownType> MessageTypesOf(const Pipeline& pipeline,
                                                              const TablePlan& plan);

}  // namespace vastcdc::cli

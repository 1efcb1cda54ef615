#pragma once

#include <memory>
#include <vector>

#include "worker/format/format.h"

namespace vastcdc {

// Reads the messages of MakeCanalFormat.
[[nodiscard]] std::unique_ptr<Decoder> MakeCanalDecoder(std::vector<TablePlan> plans);

}  // namespace vastcdc

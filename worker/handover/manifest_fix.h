#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "worker/handover/table_pairs.h"

namespace vastcdc::handover {

// Adds to `spec`, which is valid, the rules and types under which the next source's messages are as
// today's. They hold for both sources, so the manifest can take effect at any time. No I/O.
void FixManifest(nlohmann::json& spec, const std::vector<TablePair>& pairs);

}  // namespace vastcdc::handover

#pragma once

#include <nlohmann/json.hpp>

namespace vastcdc::state {

// A checkpoint or state record of version 1, as version 2 has it. Call it inside ReadOrRefuse.
[[nodiscard]] nlohmann::json MigrateV1(nlohmann::json stored);

}  // namespace vastcdc::state

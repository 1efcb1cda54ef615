#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "common/spec/pipeline.h"
#include "common/spec/schema_check.h"

namespace vastcdc {

// Fills `pipeline`, whose name and namespace are set, from a spec that has passed ApplySchema.
// Returns the problems that a schema cannot express.
[[nodiscard]] std::vector<FieldProblem> ReadSpec(const nlohmann::json& spec,
                                                 const std::string& cluster_name,
                                                 Pipeline& pipeline);

}  // namespace vastcdc

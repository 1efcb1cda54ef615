#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/spec/pipeline.h"
#include "common/spec/schema_check.h"

namespace vastcdc {

// Reads the fields of a source that only one engine has, and refuses those of the other. `read`
// has the rest already.
void ReadEngineFields(const nlohmann::json& source, const std::string& path, SourceSpec& read,
                      std::vector<FieldProblem>& problems);

}  // namespace vastcdc

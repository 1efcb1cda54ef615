#pragma once

#include <nlohmann/json_fwd.hpp>

#include "common/spec/sasl_spec.h"
#include "common/spec/schema_check.h"

namespace vastcdc {

// Reads spec.kafka.sasl, and refuses the fields of the other mechanisms.
[[nodiscard]] SaslSpec ReadSasl(const nlohmann::json& sasl, std::vector<FieldProblem>& problems);

}  // namespace vastcdc

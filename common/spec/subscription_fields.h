#pragma once

#include <nlohmann/json.hpp>

#include "common/spec/pipeline.h"

namespace vastcdc {

// The spec of a pipeline that would have just that item of `subscriptions` for its top level: the
// item's fields, and those that it takes from `top`. Both have passed ApplySchema.
[[nodiscard]] nlohmann::json SpecOfSubscription(const nlohmann::json& top,
                                                const nlohmann::json& item,
                                                const Pipeline& pipeline);

}  // namespace vastcdc

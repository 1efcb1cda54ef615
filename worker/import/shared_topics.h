#pragma once

#include <string_view>
#include <vector>

#include "common/spec/pipeline.h"
#include "worker/import/instances.h"

namespace vastcdc::import {

// Throws CanalFileUnusable if the filters show that two instances write to one topic, which two
// subscriptions may not. `pipeline` has one for each instance, with `unknown` for each placeholder.
// What only the database's tables can show is left to `check`.
void RefuseSharedTopics(const Pipeline& pipeline, const std::vector<Instance>& instances,
                        std::string_view unknown);

}  // namespace vastcdc::import

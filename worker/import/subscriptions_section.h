#pragma once

#include <vector>

#include "common/spec/pipeline.h"
#include "worker/import/instances.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::import {

// Adds to `spec` a subscription for each instance, and the `tables` and `kafka` that they share.
// `name` is the pipeline's. Throws CanalFileUnusable and BadCanalSetting.
void AddSubscriptions(Fields& spec, std::vector<Instance>& instances, const std::string& name,
                      Engine engine, Comments& comments);

}  // namespace vastcdc::import

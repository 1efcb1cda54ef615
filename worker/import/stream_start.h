#pragma once

#include <vector>

#include "worker/import/instances.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::import {

// source.startAt: the earliest place from which one of the instances would go on. Null if none has
// one. Throws CanalFileUnusable and BadCanalSetting.
[[nodiscard]] Fields StreamStart(std::vector<Instance>& instances);

}  // namespace vastcdc::import

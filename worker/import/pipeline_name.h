#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "worker/import/instances.h"

namespace vastcdc::import {

// Canal names an instance after its folder. A copy of its file often has the name in its own.
[[nodiscard]] std::string InstanceOfPath(const std::filesystem::path& path);

// The name of the instances' pipeline. The slot is named after it, so other instances must not get
// the same: where one instance's own name cannot be used as it is, a hash is added.
[[nodiscard]] std::string PipelineName(std::vector<Instance>& instances);

// For each instance, its own name or the nearest that is legal and free. Throws CanalFileUnusable.
[[nodiscard]] std::vector<std::string> SubscriptionNames(std::vector<Instance>& instances);

}  // namespace vastcdc::import

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "worker/import/settings.h"

namespace vastcdc::import {

struct Instance {
  Settings settings;
  std::optional<CanalFile> cursor;

  // By this the messages call it.
  [[nodiscard]] const std::string& path() const { return settings.instance_path(); }
};

// Sorts Canal's files by instance, in their order. There is at least one instance, if only with the
// server's settings. Throws CanalFileUnusable.
[[nodiscard]] std::vector<Instance> GatherInstances(const std::vector<CanalFile>& files);

}  // namespace vastcdc::import

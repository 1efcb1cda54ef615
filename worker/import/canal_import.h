#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "common/spec/pipeline.h"
#include "worker/import/settings.h"

namespace vastcdc::import {

inline constexpr std::size_t kMaxPropertiesBytes = 1 << 20;

struct Imported {
  std::string manifest;            // It begins with the notes, and loads once it is filled in.
  std::vector<std::string> notes;  // What was not carried over, or not exactly.
};

// Throws CanalFileUnusable.
[[nodiscard]] CanalFile ReadCanalFile(const std::string& path);

// The manifest that behaves as the instances of these files did, on a source of this engine. Of
// several instances, each becomes a subscription. `time_zone` is asked last, once the files have
// proved sound. Throws CanalFileUnusable and BadCanalSetting.
[[nodiscard]] Imported ImportCanal(const std::vector<CanalFile>& files,
                                   const std::function<std::string()>& time_zone,
                                   Engine engine = Engine::kPostgres);

}  // namespace vastcdc::import

#pragma once

#include <string>
#include <vector>

#include "common/spec/pipeline.h"
#include "worker/import/instances.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::import {

// spec.source, for the pipeline of this name. With Engine::kMysql it is Canal's own server, from
// where Canal would go on. Throws CanalFileUnusable and BadCanalSetting.
[[nodiscard]] Fields SourceSection(std::vector<Instance>& instances, const std::string& name,
                                   Engine engine, Comments& comments);

}  // namespace vastcdc::import

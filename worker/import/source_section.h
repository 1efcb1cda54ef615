#pragma once

#include <optional>
#include <string>

#include "common/spec/pipeline.h"
#include "worker/import/settings.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::import {

// spec.source, for the pipeline of this name. With Engine::kMysql it is Canal's own server, from
// where Canal would go on. `cursor` is its meta.dat. Throws CanalFileUnusable and BadCanalSetting.
[[nodiscard]] Fields SourceSection(Settings& settings, const std::string& name, Engine engine,
                                   const std::optional<CanalFile>& cursor, Comments& comments);

}  // namespace vastcdc::import

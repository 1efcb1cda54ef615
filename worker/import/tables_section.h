#pragma once

#include "common/spec/pipeline.h"
#include "worker/import/settings.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::import {

// spec.tables, from Canal's filters. It adds to `comments` what a person should check.
[[nodiscard]] Fields TablesSection(Settings& settings, Engine engine, Comments& comments);

}  // namespace vastcdc::import

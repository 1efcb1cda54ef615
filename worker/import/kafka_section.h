#pragma once

#include <string>

#include "worker/import/settings.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::import {

// spec.kafka, for the pipeline of this name.
[[nodiscard]] Fields KafkaSection(Settings& settings, const std::string& name);

}  // namespace vastcdc::import

#pragma once

#include <memory>

#include "common/spec/pipeline.h"
#include "worker/format/format.h"

namespace vastcdc {

// The records of Debezium's connector for the source's engine, as Kafka Connect's JsonConverter
// writes them.
[[nodiscard]] std::unique_ptr<Format> MakeDebeziumFormat(const Pipeline& pipeline);

}  // namespace vastcdc

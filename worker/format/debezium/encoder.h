#pragma once

#include <memory>

#include "common/spec/pipeline.h"
#include "worker/format/format.h"

namespace vastcdc::debezium {

// A new key makes a delete, a tombstone and a create.
inline constexpr std::size_t kMostRecords = 3;

// `options` must outlive it.
[[nodiscard]] std::unique_ptr<Encoder> MakeEncoder(const DebeziumSpec& options, Engine engine);

}  // namespace vastcdc::debezium

#pragma once

#include <memory>
#include <vector>

#include "common/spec/debezium_spec.h"
#include "worker/format/avro/registry.h"
#include "worker/format/format.h"
#include "worker/format/message_reader.h"

// Both give the values as the JSON that they would have with schemas. They throw what the
// registry's client throws.
namespace vastcdc::debezium {

// It reads JSON records too.
[[nodiscard]] std::unique_ptr<Decoder> MakeAvroDecoder(const std::vector<TablePlan>& plans,
                                                       const DebeziumSpec& options,
                                                       std::shared_ptr<avro::Registry> registry);
[[nodiscard]] std::unique_ptr<MessageReader> MakeAvroMessageReader(
    std::shared_ptr<avro::Registry> registry);

}  // namespace vastcdc::debezium

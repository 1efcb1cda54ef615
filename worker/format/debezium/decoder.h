#pragma once

#include "common/spec/debezium_spec.h"
#include "worker/format/format.h"
#include "worker/format/message_reader.h"

namespace vastcdc::debezium {

// Reads values with and without schemas, since a topic keeps its history when that is changed.
[[nodiscard]] std::unique_ptr<Decoder> MakeDecoder(const std::vector<TablePlan>& plans,
                                                   const DebeziumSpec& options);
[[nodiscard]] std::unique_ptr<MessageReader> MakeMessageReader();

}  // namespace vastcdc::debezium

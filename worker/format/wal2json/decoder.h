#pragma once

#include "worker/format/format.h"
#include "worker/format/message_reader.h"

namespace vastcdc::wal2json {

// Reads both versions, since a topic keeps its history when the version is changed.
[[nodiscard]] std::unique_ptr<Decoder> MakeDecoder(std::vector<TablePlan> plans);
[[nodiscard]] std::unique_ptr<MessageReader> MakeMessageReader();

}  // namespace vastcdc::wal2json

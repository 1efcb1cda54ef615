#pragma once

#include <memory>
#include <vector>

#include "worker/format/format.h"
#include "worker/format/message_reader.h"

namespace vastcdc {

// Reads the messages of MakeCanalFormat.
[[nodiscard]] std::unique_ptr<Decoder> MakeCanalDecoder(std::vector<TablePlan> plans);
[[nodiscard]] std::unique_ptr<MessageReader> MakeCanalMessageReader();

}  // namespace vastcdc

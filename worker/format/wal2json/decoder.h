#pragma once

#include "worker/format/format.h"

namespace vastcdc::wal2json {

// Reads both versions, since a topic keeps its history when the version is changed.
[[nodiscard]] std::unique_ptr<Decoder> MakeDecoder(std::vector<TablePlan> plans);

}  // namespace vastcdc::wal2json

#pragma once

#include <optional>

#include "worker/pipeline/connectors.h"

namespace vastcdc::handover {

// Drops what the pipeline manages on a source that it does not read. Returns SlotLeftBehind if a
// slot may still hold WAL there.
[[nodiscard]] std::optional<Error> ReleaseLog(const Pipeline& pipeline, Connectors& connectors,
                                              const WaitContext& wait);

}  // namespace vastcdc::handover

#pragma once

#include <memory>

#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"
#include "worker/sink/sink_reader.h"

namespace vastcdc::kafka {

// Reads as a committed reader without a consumer group. The pipeline must outlive it.
[[nodiscard]] std::unique_ptr<SinkReader> OpenSinkReader(const Pipeline& pipeline,
                                                         const SecretReader& secrets,
                                                         WaitContext wait);

}  // namespace vastcdc::kafka

#pragma once

#include <memory>

#include "worker/sink/record_sink.h"

namespace vastcdc {

// Writes {"topic","key","value","headers"} a line to `fd`. A line counts as delivered once written.
[[nodiscard]] std::unique_ptr<RecordSink> MakeStdoutSink(int fd);

}  // namespace vastcdc

#pragma once

#include <string>

#include "common/spec/pipeline.h"
#include "worker/sink/sink_reader.h"

namespace vastcdc::kafka {

// Whether this pipeline has written to the topic, judging by its last records.
[[nodiscard]] bool HasOwnRecords(const KafkaSpec& spec, SinkReader& reader,
                                 const std::string& topic);

}  // namespace vastcdc::kafka

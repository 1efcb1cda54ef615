#pragma once

#include <optional>
#include <set>
#include <string>

#include "common/spec/pipeline.h"
#include "worker/sink/sink.h"

namespace vastcdc::kafka {

// One of the topics that this pipeline has written to, judging by their last records.
[[nodiscard]] std::optional<std::string> FindOwnRecords(const KafkaSpec& spec,
                                                        const SecretReader& secrets,
                                                        const SinkHooks& hooks,
                                                        const std::set<std::string>& topics);

}  // namespace vastcdc::kafka

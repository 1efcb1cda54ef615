#pragma once

#include <optional>
#include <set>
#include <string>

#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"

namespace vastcdc::kafka {

// One of the topics that this pipeline has written to, judging by their last records.
[[nodiscard]] std::optional<std::string> FindOwnRecords(const KafkaSpec& spec,
                                                        const SecretReader& secrets,
                                                        const WaitContext& wait,
                                                        const std::set<std::string>& topics);

}  // namespace vastcdc::kafka

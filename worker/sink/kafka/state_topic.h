#pragma once

#include <optional>

#include "common/state/progress.h"
#include "worker/sink/kafka/kafka_client.h"

namespace vastcdc::kafka {

// The last committed state record of this transactional id. A later one can appear unless that id's
// earlier holder has been fenced.
[[nodiscard]] std::optional<Progress> ReadState(const KafkaSpec& spec, const Access& access,
                                                const WaitContext& wait);

}  // namespace vastcdc::kafka

#pragma once

#include <optional>

#include "worker/sink/kafka_client.h"

namespace vastcdc::kafka {

// The last committed state record of this transactional id. Call it only after that id's earlier
// holder has been fenced, when no more can appear.
[[nodiscard]] std::optional<Progress> ReadState(const KafkaSpec& spec, const Access& access,
                                                const SinkHooks& hooks);

}  // namespace vastcdc::kafka

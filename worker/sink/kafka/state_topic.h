#pragma once

#include <functional>
#include <optional>

#include "common/state/progress.h"
#include "worker/sink/kafka/kafka_client.h"

namespace vastcdc::kafka {

// The key of the record that has the tables' definitions. The progress has the transactional id.
[[nodiscard]] inline std::string DefinitionsKey(const KafkaSpec& spec) {
  return spec.transactional_id + "/definitions";
}

// The last committed state record of this transactional id. A later one can appear unless that id's
// earlier holder has been fenced. `on_blocked` is called once, if an open transaction is in the
// way.
[[nodiscard]] std::optional<Progress> ReadState(const KafkaSpec& spec, const Access& access,
                                                const WaitContext& wait,
                                                std::function<void()> on_blocked = {});

}  // namespace vastcdc::kafka

#pragma once

#include <set>
#include <string>

#include "common/base/setup_script.h"
#include "common/spec/pipeline.h"
#include "common/spec/subscriptions.h"

namespace vastcdc::kafka {

// What to ask of Kafka's administrator. It connects to nothing. Records go to `side_topics` besides
// the tables' topics.
[[nodiscard]] SetupScript WriteSetupScript(const Pipeline& pipeline,
                                           const TopicOwners& side_topics);

}  // namespace vastcdc::kafka

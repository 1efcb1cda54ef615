#pragma once

#include <set>
#include <string>

#include "common/base/checklist.h"
#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"
#include "common/spec/subscriptions.h"

namespace vastcdc::kafka {

// The brokers, each of the topics and the state topic, the size of messages, and transactions.
void CheckKafka(Checklist& list, const Pipeline& pipeline, const SecretReader& secrets,
                TopicOwners topics, const WaitContext& wait);

}  // namespace vastcdc::kafka

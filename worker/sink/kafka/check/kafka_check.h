#pragma once

#include <set>
#include <string>

#include "common/base/checklist.h"
#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"

namespace vastcdc::kafka {

// The brokers, each of the topics and the state topic, the size of messages, and transactions.
void CheckKafka(Checklist& list, const KafkaSpec& spec, const SecretReader& secrets,
                std::set<std::string> topics, const WaitContext& wait);

}  // namespace vastcdc::kafka

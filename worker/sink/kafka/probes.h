#pragma once

#include <set>
#include <string>

#include "common/base/wait_context.h"
#include "common/spec/subscriptions.h"
#include "worker/sink/kafka/kafka_settings.h"

// Tests of rights that leave no trace. A broker authorizes a request before it validates it, so
// each sends one that is invalid, and looks at which of the two refusals comes back.
namespace vastcdc::kafka {

// Those of the topics, which must exist, that we may not write to.
[[nodiscard]] std::set<std::string> FindUnwritable(const std::set<std::string>& topics,
                                                   const Access& access, const WaitContext& wait);

// Makes the topics ready, and throws for one that cannot be written to, naming its subscription.
void ProbeTopics(const TopicOwners& topics, const KafkaSpec& spec, const SecretReader& secrets,
                 const WaitContext& wait);

// Throws unless there is a coordinator that would give us the id. Its present holder is not fenced,
// unless the brokers allow transactions of kEndlessTransactionMs.
void ProbeTransactions(const std::string& id, const Access& access, const WaitContext& wait);
// librdkafka adds 100 to it, in 32 bits.
inline constexpr std::size_t kEndlessTransactionMs = 2'147'483'000;

}  // namespace vastcdc::kafka

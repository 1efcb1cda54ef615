#pragma once

#include <memory>
#include <set>
#include <string>

#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"
#include "common/spec/subscriptions.h"
#include "worker/sink/record_sink.h"

namespace vastcdc::kafka {

// An idempotent producer: only the checkpoint knows what it has delivered.
// It makes `topics` ready before it returns. The spec must outlive it.
[[nodiscard]] std::unique_ptr<RecordSink> OpenAtLeastOnce(const KafkaSpec& spec,
                                                          const SecretReader& secrets,
                                                          WaitContext wait,
                                                          const TopicOwners& topics);

}  // namespace vastcdc::kafka

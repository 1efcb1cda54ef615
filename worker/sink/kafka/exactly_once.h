#pragma once

#include <memory>
#include <set>
#include <string>

#include "common/base/wait_context.h"
#include "common/spec/pipeline.h"
#include "worker/sink/record_sink.h"

namespace vastcdc::kafka {

// Packs whole source transactions into Kafka transactions, each with its Progress in the state
// topic. It makes `topics` ready before it returns. The pipeline must outlive it.
[[nodiscard]] std::unique_ptr<RecordSink> OpenExactlyOnce(const Pipeline& pipeline,
                                                          const SecretReader& secrets,
                                                          WaitContext wait,
                                                          std::set<std::string> topics);

// Deletes the pipeline's state record, if there is a state topic.
void ForgetState(const Pipeline& pipeline, const SecretReader& secrets, const WaitContext& wait);

}  // namespace vastcdc::kafka

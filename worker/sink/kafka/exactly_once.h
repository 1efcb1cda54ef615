#pragma once

#include <memory>
#include <set>
#include <string>

#include "common/spec/pipeline.h"
#include "worker/sink/sink.h"

namespace vastcdc::kafka {

// Packs whole source transactions into Kafka transactions, each with its Progress in the state
// topic. It makes `topics` ready before it returns. The pipeline must outlive it.
[[nodiscard]] std::unique_ptr<Sink> OpenExactlyOnce(const Pipeline& pipeline,
                                                    const SecretReader& secrets, SinkHooks hooks,
                                                    std::set<std::string> topics);

// The progress in the state topic, if any, without fencing the worker that wrote it.
[[nodiscard]] std::optional<Progress> PeekState(const KafkaSpec& spec, const SecretReader& secrets,
                                                const SinkHooks& hooks);

// Deletes the pipeline's state record, if there is a state topic.
void ForgetState(const Pipeline& pipeline, const SecretReader& secrets, const SinkHooks& hooks);

}  // namespace vastcdc::kafka

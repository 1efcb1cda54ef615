#pragma once

#include <string>

#include "common/base/checklist.h"
#include "common/spec/pipeline.h"
#include "worker/sink/kafka/topic_shape.h"

// What Kafka's administrator is asked to run, in terms of Kafka's own tools.
namespace vastcdc::kafka {

// A topic, or all whose names begin with `name`.
struct TopicScope {
  std::string name;
  bool prefix = false;

  friend auto operator<=>(const TopicScope&, const TopicScope&) = default;
};

[[nodiscard]] Fix CreateTopic(const KafkaSpec& spec, const TopicShape& shape);
[[nodiscard]] Fix AddPartitions(const KafkaSpec& spec, const std::string& topic);
[[nodiscard]] Fix ConfigureTopic(const KafkaSpec& spec, const std::string& topic,
                                 const std::string& setting);

// Each gives all the rights that the pipeline uses there.
[[nodiscard]] Fix AllowTopics(const KafkaSpec& spec, const TopicScope& topics);
[[nodiscard]] Fix AllowTransactions(const KafkaSpec& spec);

}  // namespace vastcdc::kafka

#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "worker/sink/kafka/topic_shape.h"

// Asks for topics within what one request may hold and what a cluster's policy allows. No I/O.
namespace vastcdc::kafka {

// A KRaft controller refuses a request that makes over 10,000 records: one for each topic,
// partition and setting. Far less keeps each answer quick.
inline constexpr std::size_t kMostRecordsPerRequest = 2000;

// One request. It returns the refusals, by topic.
using TopicRequest = std::function<std::map<std::string, Error>(std::span<const TopicShape>)>;

struct NewTopic {
  TopicShape shape;  // The one that was accepted, if any was.
  // Of the shape that was wanted. With `accepted`, it says why `shape` has less.
  std::optional<Error> refusal;
  bool accepted = false;
};

// A topic that is refused is asked for again, without as few as will do of the settings that the
// manifest does not demand. The results are in the order of `wanted`.
[[nodiscard]] std::vector<NewTopic> AskForTopics(const KafkaSpec& spec,
                                                 const std::vector<TopicShape>& wanted,
                                                 const TopicRequest& request);

}  // namespace vastcdc::kafka

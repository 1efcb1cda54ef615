#pragma once

#include <map>
#include <set>
#include <string>

#include "common/spec/subscriptions.h"
#include "worker/sink/kafka/admin_client.h"
#include "worker/sink/kafka/topic_shape.h"

namespace vastcdc::kafka {

// The most bytes of a batch, by topic.
using TopicLimits = std::map<std::string, std::size_t>;

// Finds and creates topics. It has a client of its own, since the producer's settings depend on
// what it finds.
class TopicAdmin {
 public:
  // The arguments must outlive it.
  TopicAdmin(const KafkaSpec& spec, const Access& access, const WaitContext& wait)
      : spec_(spec), admin_(access, wait) {}

  // Returns once each partition has a leader. Without the right to read a topic's settings, the
  // spec's own limit stands in for the topic's. An error names the subscription of its topic.
  TopicLimits Prepare(const TopicOwners& topics);
  [[nodiscard]] bool Exists(const std::string& topic) {
    return admin_.Describe().topics.contains(topic);
  }

 private:
  // Returns the topics that there are then.
  std::map<std::string, TopicFacts> Create(const TopicOwners& missing, const ClusterFacts& cluster);
  void Request(const TopicOwners& missing, const Brokers& brokers);

  const KafkaSpec& spec_;
  AdminClient admin_;
};

}  // namespace vastcdc::kafka

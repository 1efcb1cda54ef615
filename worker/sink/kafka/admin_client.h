#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "worker/sink/kafka/kafka_client.h"
#include "worker/sink/kafka/topic_shape.h"

namespace vastcdc::kafka {

struct TopicFacts {
  int partitions = 0;
  int replicas = 0;  // Of the partition that has the fewest.
  bool led = false;  // Each partition has a leader.
};

struct ClusterFacts {
  std::map<std::int32_t, std::string> brokers;  // The addresses that they advertise.
  std::map<std::string, TopicFacts> topics;     // Those that we may see.
};

// Kafka's administrative requests, each of which waits for its answer.
class AdminClient {
 public:
  // `wait` must outlive it.
  AdminClient(const Access& access, const WaitContext& wait);

  [[nodiscard]] ClusterFacts Describe();
  // Both return the refusals, by topic. A topic that exists already is none.
  std::map<std::string, Error> Create(std::span<const TopicShape> topics);
  [[nodiscard]] std::map<std::string, Error> Rehearse(std::span<const TopicShape> topics);
  // Topics whose settings we may not read are left out.
  [[nodiscard]] std::map<std::string, Settings> TopicSettings(const std::set<std::string>& topics);
  // Only that broker can answer. Empty if we may not read them.
  [[nodiscard]] Settings BrokerSettings(std::int32_t broker);

 private:
  using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;

  std::map<std::string, Error> RequestTopics(std::span<const TopicShape> topics, bool rehearse);
  std::map<std::string, Settings> ReadSettings(rd_kafka_ResourceType_t type,
                                               const std::set<std::string>& names);
  Event AwaitResult(std::string_view what);

  Client client_;
  Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> results_;
};

}  // namespace vastcdc::kafka

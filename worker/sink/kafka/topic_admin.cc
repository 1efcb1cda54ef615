#include "worker/sink/kafka/topic_admin.h"

#include <algorithm>
#include <span>
#include <thread>

#include "common/base/backoff.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "worker/sink/kafka/topic_creation.h"

namespace vastcdc::kafka {
namespace {

constexpr std::size_t kMostTopicsNamed = 5;

// Of the first subscription that may not make its own.
void RequireCreatable(const TopicOwners& missing) {
  const auto first = std::ranges::find_if(
      missing, [](const auto& one) { return !one.second->kafka.create_topics; });
  if (first == missing.end()) return;
  std::vector<std::string> names;
  for (const auto& [topic, owner] : missing) {
    if (owner->subscription.name == first->second->subscription.name) names.push_back(topic);
  }
  const auto named = std::span(names).first(std::min(names.size(), kMostTopicsNamed));
  const std::size_t more = names.size() - named.size();
  throw Blame(*first->second, Error(kTopicMissing, "there is no topic {}{}", Join(named, ", "),
                                    more == 0 ? "" : fmt::format(" and {} more", more)));
}

}  // namespace

TopicLimits TopicAdmin::Prepare(const TopicOwners& topics) {
  const ClusterFacts cluster = admin_.Describe();
  std::map<std::string, TopicFacts> found = cluster.topics;
  TopicOwners missing = topics;
  std::erase_if(missing, [&](const auto& entry) { return found.contains(entry.first); });
  if (!missing.empty()) found = Create(missing, cluster);

  std::map<std::string, Settings> settings = admin_.TopicSettings(NamesOf(topics));
  TopicLimits limits;
  for (const auto& [topic, owner] : topics) {
    if (auto few = FindTooFewPartitions(owner->kafka, topic, found[topic].partitions))
      throw Blame(*owner, *few);
    if (auto wrong = FindWrongPolicy(spec_, topic, settings[topic])) throw Error(*wrong);
    limits[topic] = BatchLimit(spec_, settings[topic]);
  }
  return limits;
}

void TopicAdmin::Request(const TopicOwners& missing, const Brokers& brokers) {
  // That is all that a request takes from the spec.
  std::map<std::optional<int>, std::vector<TopicShape>> by_replicas;
  for (const auto& [topic, owner] : missing) {
    by_replicas[owner->kafka.replication_factor].push_back(ShapeOf(owner->kafka, topic, brokers));
  }
  const auto request = std::bind_front(&AdminClient::Create, &admin_);
  for (const auto& [replicas, shapes] : by_replicas) {
    for (const NewTopic& topic :
         AskForTopics(missing.at(shapes.front().name)->kafka, shapes, request)) {
      if (!topic.accepted) throw Blame(*missing.at(topic.shape.name), *topic.refusal);
      if (!topic.refusal) continue;
      log::Warn("the topic {} has more of the brokers' defaults, since the first answer was: {}",
                topic.shape.name, topic.refusal->detail());
    }
  }
}

std::map<std::string, TopicFacts> TopicAdmin::Create(const TopicOwners& missing,
                                                     const ClusterFacts& cluster) {
  RequireCreatable(missing);
  Brokers brokers{static_cast<int>(cluster.brokers.size())};
  if (brokers.count > 0) brokers.settings = admin_.BrokerSettings(cluster.brokers.begin()->first);
  Request(missing, brokers);

  // A partition without a leader is the producer's business, unless the topic is new to it.
  Backoff pause(10ms, 500ms);
  for (const Instant deadline = Now() + 30s; Now() < deadline;) {
    std::this_thread::sleep_for(pause.Next());
    std::map<std::string, TopicFacts> found = admin_.Describe().topics;
    if (std::ranges::all_of(missing, [&](const auto& topic) { return found[topic.first].led; })) {
      return found;
    }
  }
  throw Error(kKafkaFailed, "the new topics have not become ready");
}

}  // namespace vastcdc::kafka

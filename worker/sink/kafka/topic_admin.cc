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

}  // namespace

TopicLimits TopicAdmin::Prepare(const std::set<std::string>& topics) {
  const ClusterFacts cluster = admin_.Describe();
  std::map<std::string, TopicFacts> found = cluster.topics;
  std::vector<std::string> missing(topics.begin(), topics.end());
  std::erase_if(missing, [&](const std::string& topic) { return found.contains(topic); });
  if (!missing.empty()) found = Create(missing, cluster);

  std::map<std::string, Settings> settings = admin_.TopicSettings(topics);
  TopicLimits limits;
  for (const std::string& topic : topics) {
    if (auto few = FindTooFewPartitions(spec_, topic, found[topic].partitions)) throw Error(*few);
    if (auto wrong = FindWrongPolicy(spec_, topic, settings[topic])) throw Error(*wrong);
    limits[topic] = BatchLimit(spec_, settings[topic]);
  }
  return limits;
}

std::map<std::string, TopicFacts> TopicAdmin::Create(const std::vector<std::string>& missing,
                                                     const ClusterFacts& cluster) {
  if (!spec_.create_topics) {
    const auto named = std::span(missing).first(std::min(missing.size(), kMostTopicsNamed));
    const std::size_t more = missing.size() - named.size();
    throw Error(kTopicMissing, "there is no topic {}{}", Join(named, ", "),
                more == 0 ? "" : fmt::format(" and {} more", more));
  }
  Brokers brokers{static_cast<int>(cluster.brokers.size())};
  if (brokers.count > 0) brokers.settings = admin_.BrokerSettings(cluster.brokers.begin()->first);
  std::vector<TopicShape> shapes;
  shapes.reserve(missing.size());
  for (const std::string& topic : missing) shapes.push_back(ShapeOf(spec_, topic, brokers));
  const auto request = std::bind_front(&AdminClient::Create, &admin_);
  for (const NewTopic& topic : AskForTopics(spec_, shapes, request)) {
    if (!topic.accepted) throw Error(*topic.refusal);
    if (!topic.refusal) continue;
    log::Warn("the topic {} has more of the brokers' defaults, since the first answer was: {}",
              topic.shape.name, topic.refusal->detail());
  }

  // A partition without a leader is the producer's business, unless the topic is new to it.
  Backoff pause(10ms, 500ms);
  for (const Instant deadline = Now() + 30s; Now() < deadline;) {
    std::this_thread::sleep_for(pause.Next());
    std::map<std::string, TopicFacts> found = admin_.Describe().topics;
    if (std::ranges::all_of(missing, [&](const std::string& topic) { return found[topic].led; })) {
      return found;
    }
  }
  throw Error(kKafkaFailed, "the new topics have not become ready");
}

}  // namespace vastcdc::kafka

#include "worker/sink/kafka/topic_creation.h"

#include <algorithm>
#include <array>

#include "worker/sink/causes.h"

namespace vastcdc::kafka {
namespace {

// The shape, and then the same with fewer of our choices. The replicas are given up last.
std::vector<TopicShape> FallbacksOf(const KafkaSpec& spec, const TopicShape& wanted) {
  std::vector<TopicShape> shapes{wanted};
  const auto add_each = [&](const auto& edit) {
    for (TopicShape shape : std::vector(shapes)) {
      edit(shape);
      if (std::ranges::count(shapes, shape) == 0) shapes.push_back(std::move(shape));
    }
  };
  for (const char* setting : std::array{kSegmentSetting, kSizeSetting, kInSyncSetting}) {
    add_each([&](TopicShape& shape) { shape.settings.erase(setting); });
  }
  add_each([&](TopicShape& shape) {
    shape.replication_factor = spec.replication_factor;
    shape.settings.erase(kInSyncSetting);
  });
  return shapes;
}

std::map<std::string, Error> RequestInBatches(std::span<const TopicShape> topics,
                                              const TopicRequest& request) {
  std::map<std::string, Error> refusals;
  while (!topics.empty()) {
    std::size_t count = 0;
    for (std::size_t records = 0; count < topics.size(); ++count) {
      records += 1 + topics[count].partitions + topics[count].settings.size();
      if (count > 0 && records > kMostRecordsPerRequest) break;
    }
    refusals.merge(request(topics.first(count)));
    topics = topics.subspan(count);
  }
  return refusals;
}

}  // namespace

std::vector<NewTopic> AskForTopics(const KafkaSpec& spec, const std::vector<TopicShape>& wanted,
                                   const TopicRequest& request) {
  std::vector<NewTopic> topics;
  topics.reserve(wanted.size());
  std::map<std::size_t, std::vector<TopicShape>> untried;
  for (const TopicShape& shape : wanted) {
    untried[topics.size()] = FallbacksOf(spec, shape);
    topics.push_back({shape});
  }
  while (!untried.empty()) {
    std::vector<TopicShape> asked;
    asked.reserve(untried.size());
    for (const auto& [index, shapes] : untried) asked.push_back(shapes.front());
    const std::map<std::string, Error> refusals = RequestInBatches(asked, request);
    for (auto& [index, shapes] : untried) {
      NewTopic& topic = topics[index];
      const auto refusal = refusals.find(topic.shape.name);
      topic.accepted = refusal == refusals.end();
      if (topic.accepted) topic.shape = shapes.front();
      const bool for_its_shape = !topic.accepted && refusal->second.cause() == kTopicRefused;
      if (!topic.accepted && !(for_its_shape && topic.refusal)) topic.refusal = refusal->second;
      shapes.erase(shapes.begin(), for_its_shape ? shapes.begin() + 1 : shapes.end());
    }
    std::erase_if(untried, [](const auto& entry) { return entry.second.empty(); });
  }
  return topics;
}

}  // namespace vastcdc::kafka

#include "worker/sink/kafka/topic_shape.h"

#include <algorithm>

#include "common/spec/canal_rules.h"
#include "worker/sink/causes.h"

namespace vastcdc::kafka {
namespace {

constexpr std::size_t kStockMessageBytes = 1'048'588;
constexpr std::size_t kRequestOverhead = 2048;
// Only closed segments are compacted, and the usual one would take a gigabyte to close. Some hosted
// clusters refuse less than 50 MiB.
constexpr std::size_t kStateSegmentBytes = 64 << 20;

// Records name their partitions below this number, whatever the topic has.
int PartitionsNeeded(const KafkaSpec& spec, const std::string& topic) {
  if (topic == spec.state_topic || topic == spec.dead_letter_topic) return 1;
  return PartitionsInUse(spec.canal, topic);
}

// The brokers' default stays if it is no lower than ours.
void ChooseReplicas(const KafkaSpec& spec, const Brokers& brokers, TopicShape& shape) {
  const auto usual =
      static_cast<int>(NumberIn(brokers.settings, "default.replication.factor").value_or(0));
  const int wanted = std::clamp(brokers.count, 1, kSafeReplicas);
  shape.replication_factor = spec.replication_factor;
  if (!spec.replication_factor && usual < wanted) shape.replication_factor = wanted;
  const int replicas = shape.replication_factor.value_or(usual);
  const auto usual_in_sync =
      static_cast<int>(NumberIn(brokers.settings, kInSyncSetting).value_or(0));
  shape.settings[kInSyncSetting] = std::to_string(
      std::max(InSyncReplicasFor(replicas), usual_in_sync <= replicas ? usual_in_sync : 0));
}

// Never below the brokers' default, or raising maxMessageBytes would need each topic altered.
void ChooseSize(const KafkaSpec& spec, const Brokers& brokers, TopicShape& shape) {
  const std::optional<std::size_t> usual = NumberIn(brokers.settings, "message.max.bytes");
  std::size_t size = std::max(spec.max_message_bytes, usual.value_or(kStockMessageBytes));
  // A broker answers a larger request by closing the connection, so it would be sent for ever.
  const auto request = NumberIn(brokers.settings, "socket.request.max.bytes");
  if (request > kRequestOverhead) size = std::min(size, *request - kRequestOverhead);
  if (size <= usual) return;
  shape.settings[kSizeSetting] = std::to_string(size);
  // A batch must fit into one segment.
  if (NumberIn(brokers.settings, "log.segment.bytes").value_or(size) < size) {
    shape.settings[kSegmentSetting] = std::to_string(size);
  }
}

}  // namespace

TopicShape ShapeOf(const KafkaSpec& spec, const std::string& topic, const Brokers& brokers) {
  TopicShape shape{topic, 1};
  ChooseReplicas(spec, brokers, shape);
  if (topic == spec.state_topic) {
    shape.settings["cleanup.policy"] = "compact";
    shape.settings[kSegmentSetting] = std::to_string(kStateSegmentBytes);
  } else {
    shape.partitions = std::max(spec.partitions, PartitionsNeeded(spec, topic));
    ChooseSize(spec, brokers, shape);
  }
  return shape;
}

// With two replicas, demanding both would stop the stream whenever a broker restarts.
int InSyncReplicasFor(int replicas) { return replicas < kSafeReplicas ? 1 : replicas / 2 + 1; }

std::optional<Error> FindTooFewPartitions(const KafkaSpec& spec, const std::string& topic,
                                          int partitions) {
  const int needed = PartitionsNeeded(spec, topic);
  // One that is being created can be listed without any.
  if (partitions == 0 || partitions >= needed) return std::nullopt;
  return Error(kTooFewPartitions, "kafka.canal uses {} partitions of the topic {}, which has {}",
               needed, topic, partitions);
}

std::optional<Error> FindWrongPolicy(const KafkaSpec& spec, const std::string& topic,
                                     const Settings& settings) {
  const auto policy = settings.find("cleanup.policy");
  if (topic != spec.state_topic || policy == settings.end() || policy->second == "compact") {
    return std::nullopt;
  }
  return Error(kStateTopicNotCompacted, "the topic {} has cleanup.policy={}", topic,
               policy->second);
}

std::size_t BatchLimit(const KafkaSpec& spec, const Settings& settings) {
  return std::clamp(NumberIn(settings, kSizeSetting).value_or(spec.max_message_bytes),
                    kRecordOverhead + 1, spec.max_message_bytes);
}

}  // namespace vastcdc::kafka

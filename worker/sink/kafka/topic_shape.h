#pragma once

#include <optional>
#include <string>

#include "common/base/error.h"
#include "worker/sink/kafka/kafka_settings.h"

// What a pipeline needs its topics to be like. All is pure.
namespace vastcdc::kafka {

// With three, one broker can be away while each record is still written to two.
inline constexpr int kSafeReplicas = 3;

inline constexpr const char* kSizeSetting = "max.message.bytes";
inline constexpr const char* kInSyncSetting = "min.insync.replicas";
inline constexpr const char* kSegmentSetting = "segment.bytes";

// What is known of the cluster that a topic is for.
struct Brokers {
  int count = kSafeReplicas;
  Settings settings;  // One broker's. Empty if we may not read them.
};

struct TopicShape {
  std::string name;
  int partitions = 0;
  std::optional<int> replication_factor;  // If unset, the brokers' default.
  Settings settings;

  friend bool operator==(const TopicShape&, const TopicShape&) = default;
};

// How the topic is made if it is missing.
[[nodiscard]] TopicShape ShapeOf(const KafkaSpec& spec, const std::string& topic,
                                 const Brokers& brokers);

// The min.insync.replicas that suits a topic with so many replicas.
[[nodiscard]] int InSyncReplicasFor(int replicas);

// Why a topic that exists will not do, if so.
[[nodiscard]] std::optional<Error> FindTooFewPartitions(const KafkaSpec& spec,
                                                        const std::string& topic, int partitions);
[[nodiscard]] std::optional<Error> FindWrongPolicy(const KafkaSpec& spec, const std::string& topic,
                                                   const Settings& settings);

// The most bytes of a batch: the topic's limit, or the spec's if that is lower or the only one
// known.
[[nodiscard]] std::size_t BatchLimit(const KafkaSpec& spec, const Settings& settings);

}  // namespace vastcdc::kafka

#pragma once

#include "common/base/error.h"

// What `check` warns of, though a pipeline runs with it.
namespace vastcdc::kafka {

inline constexpr Cause kTopicLimitLower{
    "TopicLimitLower", Recovery::kNeedsPerson,
    "Raise the topic's max.message.bytes, unless no row can be that large."};
inline constexpr Cause kTopicNotDurable{
    "TopicNotDurable", Recovery::kNeedsPerson,
    "Records that Kafka loses are not sent again. Give the topic three replicas, with "
    "kafka.replicationFactor before it is made or kafka-reassign-partitions.sh afterwards."};

}  // namespace vastcdc::kafka

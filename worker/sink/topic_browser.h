#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "common/base/error.h"
#include "worker/sink/sink_reader.h"

namespace vastcdc {

struct TopicPartition {
  std::string topic;
  std::int32_t partition = 0;

  friend auto operator<=>(const TopicPartition&, const TopicPartition&) = default;
};

using PartitionOffsets = std::map<TopicPartition, std::int64_t>;
using PartitionRanges = std::map<TopicPartition, PartitionExtent>;

struct BrowsedRecord {
  Record record;  // Its `header` is the one that has a changed key's old value.
  std::int64_t offset = 0;
  WallTime sent_at;
  bool has_position = false;
  std::string_view origin;  // As in KafkaSpec.
};

// Reads parts of many topics at once, as a committed reader without a consumer group. It changes
// nothing, and never waits for an open transaction. For one thread.
class TopicBrowser {
 public:
  struct Handlers {
    std::function<void(const BrowsedRecord&)> take;  // Each partition's come in order.
    std::function<void(const std::string& topic, const Error&)> refuse;
  };

  virtual ~TopicBrowser() = default;

  // Those that we may see, with their numbers of partitions.
  [[nodiscard]] virtual std::map<std::string, int> ListTopics() = 0;
  // Each ends before its first open transaction.
  [[nodiscard]] virtual PartitionRanges RangesOf(const std::set<TopicPartition>& partitions) = 0;
  // Of the first record from that time on. It is negative if there is none.
  [[nodiscard]] virtual PartitionOffsets OffsetsAt(const std::set<TopicPartition>& partitions,
                                                   WallTime time) = 0;
  virtual void Read(const PartitionRanges& ranges, const Handlers& handlers) = 0;

  // Adds a partition to those of Poll. If the offset has expired, the oldest record is the first.
  virtual void Follow(const TopicPartition& partition, std::int64_t offset) = 0;
  // Hands out what arrives in that time.
  virtual void Poll(Duration time, const Handlers& handlers) = 0;
};

}  // namespace vastcdc

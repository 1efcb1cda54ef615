#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/state/progress.h"
#include "worker/model/record.h"

namespace vastcdc {

struct PartitionExtent {
  std::int64_t low = 0;
  std::int64_t high = 0;  // Past the last record, committed or not.
};
// By partition.
using TopicExtent = std::map<std::int32_t, PartitionExtent>;

// By topic and partition, the offset past the last record.
using TopicEnds = std::map<std::string, std::map<std::int32_t, std::int64_t>>;

struct StoredRecord {
  Record record;
  std::int64_t offset = 0;
  bool ours = false;  // If not, it has no position.
};

// Reads back what a sink has committed, and changes nothing. It connects when first used. For one
// thread.
class SinkReader {
 public:
  virtual ~SinkReader() = default;

  // Empty if there is no such topic.
  [[nodiscard]] virtual TopicExtent ExtentOf(const std::string& topic) = 0;
  // With few requests, and without waiting for a broker that is away. A topic that does not exist
  // has no partitions, and one that cannot be asked now is left out.
  [[nodiscard]] virtual TopicEnds EndsOf(const std::set<std::string>& topics) = 0;
  // Hands out the records within `extent`, each partition's in order. It waits for open
  // transactions that hide any of them.
  virtual void Read(const std::string& topic, const TopicExtent& extent,
                    const std::function<void(const StoredRecord&)>& take) = 0;
  // One of the topics that has records of this pipeline, if any has.
  [[nodiscard]] virtual std::optional<std::string> FindOwnRecords(
      const std::set<std::string>& topics) = 0;
  // What Sink::Recover would return, without fencing anyone.
  [[nodiscard]] virtual std::optional<Progress> PeekProgress() = 0;
};

}  // namespace vastcdc

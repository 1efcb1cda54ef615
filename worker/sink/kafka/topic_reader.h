#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "common/spec/pipeline.h"
#include "worker/sink/sink.h"

namespace vastcdc::kafka {

struct Offsets {
  std::int64_t low = 0;
  std::int64_t high = 0;  // Past the last record, committed or not.
};
// By partition.
using TopicExtent = std::map<std::int32_t, Offsets>;

struct StoredRecord {
  Record record;
  std::int64_t offset = 0;
  bool ours = false;  // If not, it has no position.
};

// Reads topics back, as a committed reader without a consumer group. For one thread.
class TopicReader {
 public:
  // The spec must outlive it.
  TopicReader(const KafkaSpec& spec, const SecretReader& secrets, SinkHooks hooks);
  ~TopicReader();

  // Empty if there is no such topic.
  [[nodiscard]] TopicExtent ExtentOf(const std::string& topic);
  // Hands out the records within `extent`, each partition's in order. It waits for open
  // transactions that hide any of them.
  void Read(const std::string& topic, const TopicExtent& extent,
            const std::function<void(const StoredRecord&)>& take);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace vastcdc::kafka
